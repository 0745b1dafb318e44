/** Keeps a slip from stripping a fleet. It counts living resources, before anything is revoked. */
import { keyOf } from '../azure/ids.ts';
import type { Finding, Step } from './change.ts';
import type { RunRequest } from './request.ts';

export class Brake {
  mode: RunRequest['brake'];
  readonly cleared: Set<string>;
  private readonly max: number;
  private readonly dryRun: boolean;
  private readonly inApp: boolean;

  constructor({ brake, cleared, dryRun = false, source }: RunRequest, max: number) {
    // A run that writes nothing must not use up the shared allowance.
    this.mode = dryRun && brake === 'shared' ? 'own' : brake;
    this.cleared = new Set(cleared);
    this.max = max;
    this.dryRun = dryRun;
    this.inApp = source !== 'cli';
  }

  /** Returns the keys of the resources that the shared allowance must be asked about first. */
  weigh(steps: Step[]): string[] {
    const losing = new Set(steps.filter((step) => this.holds(step)).map(({ change }) => keyOf(change.resource)));
    if (this.mode === 'shared') return [...losing];
    if (this.mode !== 'own' || losing.size === 0) return [];
    // Once held, always held: a later pass over fewer resources must not slip under the limit.
    if (this.cleared.size + losing.size > this.max) this.mode = 'held';
    else for (const key of losing) this.cleared.add(key);
    return [];
  }

  holds({ evidence, change }: Step): boolean {
    return evidence === 'unwanted' && this.mode !== 'off' && !this.cleared.has(keyOf(change.resource));
  }

  finding(): Finding {
    const cause = `more than ${this.max} living resources (maxRevoke) would lose access${this.inApp ? ', now or with those of the last hour. It stays on until a sweep that can read everything finds no more than that' : ''}`;
    return {
      level: this.dryRun ? 'note' : 'failed',
      resource: 'policy',
      code: 'BrakeHeld',
      message: `The brake holds these revocations: ${cause}.`,
      remedy: 'Undo the slip or, if it is meant, run `rolecall apply --approve-revocations`.',
    };
  }
}
