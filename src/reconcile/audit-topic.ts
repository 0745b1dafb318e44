/** Sends audit records to the optional topic, behind the writes that they describe. Its failure holds up nothing. */
import type { ServiceBusClient } from '@azure/service-bus';
import { faultOfError } from '../azure/fault.ts';
import { sendAll } from '../azure/service-bus.ts';
import type { AuditRecord } from './pass.ts';

export class AuditTopic {
  private unsent: AuditRecord[] = [];
  private sending: Promise<void> = Promise.resolve();
  private readonly topic: string;
  private readonly client: () => Promise<ServiceBusClient>;
  private readonly warn: (message: string) => void;

  constructor(topic: string, client: () => Promise<ServiceBusClient>, warn: (message: string) => void) {
    this.topic = topic;
    this.client = client;
    this.warn = warn;
  }

  /** Records that arrive while a send is under way share the next one. */
  add(record: AuditRecord): void {
    if (this.unsent.push(record) === 1) this.sending = this.sending.then(() => this.send());
  }

  flushed(): Promise<void> {
    return this.sending;
  }

  private async send(): Promise<void> {
    const records = this.unsent;
    this.unsent = [];
    try {
      const messages = records.map((body) => ({
        body,
        contentType: 'application/json',
        subject: `${body.kind}.${body.action}`,
      }));
      await sendAll(await this.client(), this.topic, messages);
    } catch (error) {
      this.warn(
        `${records.length} audit records did not reach topic ${this.topic} (ROLECALL_AUDIT_TOPIC): ${faultOfError(error).message}`,
      );
    }
  }
}
