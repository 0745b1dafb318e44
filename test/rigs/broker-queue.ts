import type { Message } from 'rhea';

export interface Stored {
  message: Message;
  sequence: number;
  enqueuedAt: Date;
  /** How many times it has been handed to a receiver. */
  deliveries: number;
  lock?: Lock;
}

export interface Lock {
  stored: Stored;
  timer: NodeJS.Timeout;
}

/** A Service Bus queue's state, without the wire. A topic is one of these too: its only subscription. */
export class Queue {
  messages: Stored[] = [];
  completed: Stored[] = [];
  lockMs = 60_000;
  maxDeliveries = 10;
  detectDuplicates = false;
  /** A dead-letter queue has none of its own, and redelivers for ever. */
  readonly deadLetters?: Queue;
  readonly #onAvailable: () => void;
  readonly #seenIds = new Set<unknown>();
  #sequence = 0;

  constructor(onAvailable: () => void, deadLetters?: Queue) {
    this.#onAvailable = onAvailable;
    this.deadLetters = deadLetters;
  }

  add(message: Message) {
    const id = message.message_id;
    if (this.detectDuplicates && id !== undefined && this.#seenIds.has(id)) return;
    this.#seenIds.add(id);
    this.#store(message, 0);
  }

  /** Locks the oldest message that is free. */
  take(): Lock | undefined {
    const stored = this.messages.find(({ lock }) => !lock);
    if (!stored) return undefined;
    const lock: Lock = { stored, timer: setTimeout(() => this.abandon(lock), this.lockMs).unref() };
    stored.deliveries++;
    return (stored.lock = lock);
  }

  /** Like `abandon` and `deadLetter`, it returns false if the lock was lost. */
  complete(lock: Lock) {
    if (!this.#remove(lock)) return false;
    this.completed.push(lock.stored);
    return true;
  }

  abandon(lock: Lock): boolean {
    if (this.deadLetters && lock.stored.deliveries >= this.maxDeliveries) {
      return this.deadLetter(lock, { DeadLetterReason: 'MaxDeliveryCountExceeded' });
    }
    this.#onAvailable();
    return this.#unlock(lock);
  }

  deadLetter(lock: Lock, why: object) {
    if (!this.deadLetters || !this.#remove(lock)) return false;
    const { message, deliveries } = lock.stored;
    const application_properties = { ...message.application_properties, ...why };
    this.deadLetters.#store({ ...message, application_properties }, deliveries);
    return true;
  }

  /** Skips the wait for `lockMs`. */
  expireLocks() {
    for (const lock of this.messages.flatMap((stored) => stored.lock ?? [])) this.abandon(lock);
  }

  #store(message: Message, deliveries: number) {
    this.messages.push({ message, deliveries, sequence: ++this.#sequence, enqueuedAt: new Date() });
    this.#onAvailable();
  }

  #unlock(lock: Lock) {
    if (lock.stored.lock !== lock) return false;
    clearTimeout(lock.timer);
    lock.stored.lock = undefined;
    return true;
  }

  #remove(lock: Lock) {
    if (!this.#unlock(lock)) return false;
    this.messages = this.messages.filter((stored) => stored !== lock.stored);
    return true;
  }
}
