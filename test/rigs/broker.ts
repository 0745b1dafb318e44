import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { AddressInfo, Server, Socket } from 'node:net';
import rhea, { type Delivery, type EventContext, type Message, type Sender } from 'rhea';
import { afterEach, beforeEach } from 'vitest';
import { Queue, type Lock, type Stored } from './broker-queue.ts';

export const EVENTS = 'rolecall-events';
export const PARKED = 'rolecall-parked';
export const AUDIT = 'rolecall-audit';

const BATCH_FORMAT = 0x80013700;
/** rhea's typings leave out the outcomes, and how to find an attach frame. */
const amqp = rhea.message as any;

export const bodyOf = ({ message }: Stored): Buffer => message.body.content;

/** What an entity does to senders: denies the link, never answers a send, or stores it and never answers. */
type Fault = 'refuse' | 'hang' | 'loseReply';

function onTheWire({ message, sequence, enqueuedAt }: Stored, earlierDeliveries: number, lockMs = 0): Message {
  const message_annotations = {
    'x-opt-sequence-number': sequence,
    'x-opt-enqueued-time': enqueuedAt,
    'x-opt-locked-until': new Date(Date.now() + lockMs),
  };
  return { ...message, delivery_count: earlierDeliveries, message_annotations };
}

/** As much of Service Bus as the real client needs, over AMQP on loopback. */
export class Broker {
  port = 0;
  /** The Standard tier's. */
  maxMessageBytes = 256 * 1024;
  readonly faults = new Map<string, Fault>();
  /** Called before each transfer to an entity is handled. */
  onSend?: (entity: string) => void;
  /** The tokens that clients have signed in with. */
  readonly tokens: string[] = [];
  readonly #entities = new Map<string, Queue>();
  readonly #consumers = new Map<Sender, Queue>();
  readonly #locks = new WeakMap<Delivery, Lock>();
  readonly #sockets = new Set<Socket>();
  #server?: Server;
  #turn?: NodeJS.Immediate;

  constructor(entities: string[]) {
    const wake = () => this.#wake();
    for (const name of entities) this.#entities.set(name, new Queue(wake, new Queue(wake)));
  }

  queue(name: string) {
    return this.#entities.get(name)!;
  }

  remove(name: string) {
    this.#entities.delete(name);
  }

  /** Enqueues as Event Grid would. Strings and buffers go as they are, the rest as JSON. Returns the message's id. */
  put(name: string, body: unknown, message_id: string = randomUUID()) {
    const bytes = Buffer.isBuffer(body) ? body : Buffer.from(typeof body === 'string' ? body : JSON.stringify(body));
    this.queue(name).add({ message_id, body: amqp.data_section(bytes) });
    return message_id;
  }

  get connectionString() {
    return `Endpoint=sb://127.0.0.1:${this.port};SharedAccessKeyName=test;SharedAccessKey=planted-key;UseDevelopmentEmulator=true`;
  }

  /** From now on it takes connections and reads nothing from any, as behind a firewall that drops packets. */
  freeze() {
    const deafen = (socket: Socket) => socket.removeAllListeners('data');
    this.#sockets.forEach(deafen);
    this.#server!.on('connection', deafen);
  }

  async listen(certificate?: { cert: string; key: string }) {
    const container = rhea.create_container({ autoaccept: false, treat_modified_as_released: false });
    (container.sasl_server_mechanisms as any).enable_anonymous();
    container.on('receiver_open', ({ receiver }) => this.#attach(receiver, receiver.target?.address));
    container.on('sender_open', ({ sender }) => this.#attach(sender, sender.source?.address));
    container.on('sender_close', ({ sender }) => this.#consumers.delete(sender));
    container.on('sendable', () => this.#wake());
    container.on('sender_draining', ({ sender }) => sender.set_drained(true));
    container.on('message', (context) => this.#receive(context));
    container.on('accepted', (context) => this.#settle(context, (queue, lock) => queue.complete(lock)));
    container.on('modified', (context) => this.#settle(context, (queue, lock) => queue.abandon(lock)));
    container.on('rejected', (context) =>
      this.#settle(context, (queue, lock) => queue.deadLetter(lock, context.delivery.remote_state.error.info)),
    );
    container.on('disconnected', ({ connection }) => connection.each_sender((s: Sender) => this.#consumers.delete(s)));

    const transport = certificate && { transport: 'tls', ...certificate };
    this.#server = container.listen({ host: '127.0.0.1', port: 0, ...transport } as any) as Server;
    this.#server.on('connection', (socket) => this.#sockets.add(socket));
    await once(this.#server, 'listening');
    this.port = (this.#server.address() as AddressInfo).port;
  }

  async close() {
    if (!this.#server?.listening) return;
    for (const socket of this.#sockets) socket.destroy();
    await once(this.#server.close(), 'close');
  }

  #find(address: string) {
    const [name = '', subqueue] = address.split('/');
    const queue = this.#entities.get(name);
    return subqueue?.toLowerCase() === '$deadletterqueue' ? queue?.deadLetters : queue;
  }

  #attach(link: any, address = '$cbs') {
    const queue = this.#find(address);
    if (address !== '$cbs' && !queue) {
      const description = `The messaging entity '${address}' could not be found.`;
      return link.close({ condition: 'amqp:not-found', description });
    }
    if (this.faults.get(address) === 'refuse') {
      const description = "Unauthorized access. 'Send' claim(s) are required to perform this operation.";
      return link.close({ condition: 'amqp:unauthorized-access', description });
    }
    link.set_source({ address: link.source?.address });
    link.set_target({ address: link.target?.address });
    link.local.attach.max_message_size = this.maxMessageBytes;
    if (queue && link.is_sender() && !address.endsWith('$management')) this.#consumers.set(link, queue);
  }

  #receive(context: EventContext & { format?: number }) {
    const { address } = context.receiver!.target;
    const [message, delivery] = [context.message as any, context.delivery!];
    if (address === '$cbs' || address.endsWith('$management')) {
      delivery.accept();
      const answer = address === '$cbs' ? this.#signIn(message) : this.#peek(this.#find(address)!, message);
      const replyLink = (link: Sender) => [link.name, link.target?.address].includes(message.reply_to);
      context.connection.find_sender(replyLink)?.send({ correlation_id: message.message_id, ...answer });
      return;
    }
    this.onSend?.(address);
    if (this.faults.get(address) === 'hang') return;
    const parts = context.format === BATCH_FORMAT ? [amqp.decode(message).body.content].flat() : undefined;
    for (const one of parts?.map((part) => amqp.decode(part)) ?? [message]) this.#find(address)!.add(one);
    if (this.faults.get(address) !== 'loseReply') delivery.accept();
  }

  #signIn({ body }: Message) {
    this.tokens.push(body);
    return { application_properties: { 'status-code': 200 }, body: null };
  }

  #peek(queue: Queue, { application_properties, body }: Message) {
    if (application_properties?.operation !== 'com.microsoft:peek-message') {
      return { application_properties: { statusCode: 501 }, body: null };
    }
    // Service Bus too may return fewer than were asked for.
    const messages = queue.messages
      .filter(({ sequence }) => sequence >= body['from-sequence-number'])
      .slice(0, Math.min(body['message-count'], 100))
      .map((stored) => ({ message: amqp.encode(onTheWire(stored, stored.deliveries)) }));
    return { application_properties: { statusCode: messages.length > 0 ? 200 : 204 }, body: { messages } };
  }

  #settle({ delivery, sender }: EventContext, act: (queue: Queue, lock: Lock) => boolean) {
    const [queue, lock] = [this.#consumers.get(sender!), this.#locks.get(delivery!)];
    if (!queue || !lock) return;
    const error = { condition: 'com.microsoft:message-lock-lost', description: 'The lock has expired.' };
    delivery!.update(true, (act(queue, lock) ? amqp.accepted() : amqp.rejected({ error })).described());
  }

  /** rhea spends a link's credit only after the current turn, so messages go out once per turn. */
  #wake() {
    if (this.#turn) return;
    this.#turn = setImmediate(() => {
      this.#turn = undefined;
      for (const [link, queue] of this.#consumers) {
        for (let credit = link.is_open() ? (link as any).credit : 0; credit > 0; credit--) {
          const lock = queue.take();
          if (!lock) break;
          const message = onTheWire(lock.stored, lock.stored.deliveries - 1, queue.lockMs);
          this.#locks.set(link.send(message, randomBytes(16)), lock);
        }
      }
    });
  }
}

/** A fresh broker for each test, with the two queues and the audit topic. */
export function useBroker() {
  let broker: Broker;
  beforeEach(() => (broker = new Broker([EVENTS, PARKED, AUDIT])).listen());
  afterEach(() => broker.close());
  return () => broker;
}
