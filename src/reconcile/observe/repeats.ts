/**
 * Merges events that seem to change nothing, when they come faster than Azure can be read. "Seem", because this
 * process cannot know what another did in between, so one full check always follows:
 *
 *   0 s   a run reads the machine and its assignments, and finds all in order
 *   5 s   an event: the machine reads the same. Its run sleeps until 125 s
 *   9 s   an event: the same again. Its run ends, as the sleeping one will see whatever it would have
 *   125 s the sleeping run reads the machine and its assignments
 */
import { fingerprint, isIdentified, type Resource } from '../../azure/resources.ts';
import { digest } from '../mark.ts';

/** A range, or the checks of a whole fleet would come due together. */
const POSTPONE_MS = { least: 60_000, most: 180_000 };
/** Resources heard of together are checked together, and those of the next second at quite another time. */
const SCATTER = 47;
const KEEP_MS = 10 * 60_000;
/** At two reads an event, more than this would drain Resource Manager's bucket. */
const BUSY = { events: 50, withinMs: 5000 };

interface Entry {
  state: string;
  identified: boolean;
  at: number;
  checkAt?: number;
}

const stateOf = (policy: string, resource: Resource): string => digest(policy + fingerprint(resource));

export class Repeats {
  /** By key, oldest first. */
  private readonly settled = new Map<string, Entry>();
  private readonly heard: number[] = [];

  /** Takes note of an event, and says when its resource's assignments are to be checked. */
  triage(policy: string, resource: Resource, now: number): 'now' | 'covered' | { at: number } {
    this.heard.push(now);
    const earlier = this.heard.length > BUSY.events ? this.heard.shift() : undefined;
    const entry = this.settled.get(resource.key);
    const busy = earlier !== undefined && now - earlier < BUSY.withinMs;
    if (!busy || entry?.state !== stateOf(policy, resource)) return 'now';
    if (now < (entry.checkAt ?? 0)) return 'covered';
    entry.checkAt = now + POSTPONE_MS.least + ((now * SCATTER) % (POSTPONE_MS.most - POSTPONE_MS.least));
    return { at: entry.checkAt };
  }

  /** Whether it lacks an identity that it may have had since it was last in order. `needed` means by a rule. */
  mayHaveLostIdentity(resource: Resource, needed: boolean): boolean {
    return !isIdentified(resource) && (this.settled.get(resource.key)?.identified ?? needed);
  }

  settle(policy: string, resource: Resource, now: number): void {
    this.forget(resource.key);
    this.settled.set(resource.key, { state: stateOf(policy, resource), identified: isIdentified(resource), at: now });
    for (const [key, { at }] of this.settled) {
      if (now - at < KEEP_MS) break;
      this.forget(key);
    }
  }

  forget(key: string): void {
    this.settled.delete(key);
  }
}
