/** Holds the audit records against the writes that took effect. */
import { grantOf } from './oracle.ts';

interface Write {
  what: string;
  /** Whether nobody could have known of it. */
  excused: () => boolean;
}

const whatOf = ({ action, principal, role, scope }: Record<string, string>) =>
  `${action === 'delete' ? 'DELETE' : 'PUT'} ${grantOf({ principalId: principal, role, scope })}`;

export class Audit {
  private readonly writes: Write[] = [];
  private readonly records: string[] = [];
  private readonly announcements = new Set<string>();
  private readonly changes = new Map<string, number>();

  recorded(record: Record<string, string>) {
    this.records.push(whatOf(record));
  }

  announced(record: Record<string, string>) {
    this.announcements.add(whatOf(record));
  }

  /** A run whose own reply was lost cannot tell someone else's write from its own, and may record it. */
  tampered(method: string, grant: string) {
    this.announcements.add(`${method} ${grant}`);
    this.wrote(method, grant, false, () => true);
  }

  /** `cutShort` says whether the writer died before its pass had ended. It must then have announced the write. */
  wrote(method: string, grant: string, replyLost: boolean, cutShort: () => boolean) {
    const number = (this.changes.get(grant) ?? 0) + 1;
    this.changes.set(grant, number);
    const overwritten = () => this.changes.get(grant)! > number;
    const what = `${method} ${grant}`;
    const announced = this.announcements.has(what);
    this.writes.push({ what, excused: () => (cutShort() && announced) || (replyLost && overwritten()) });
  }

  breaches() {
    const unmatched = [...this.records];
    const unrecorded = this.writes
      .filter(({ excused }) => !excused())
      .filter(({ what }) => !unmatched.includes(what) || !unmatched.splice(unmatched.indexOf(what), 1));
    const invented = this.records.filter((record) => !this.writes.some(({ what }) => what === record));
    return [
      ...unrecorded.map(({ what }) => `no audit record of ${what}`),
      ...invented.map((record) => `an audit record of what nobody did: ${record}`),
    ];
  }
}
