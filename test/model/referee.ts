/** Remembers all that has been true, and holds each write and the final state to the promises. */
import type { Rule } from './histories.ts';
import { conditionsByGrant, grantOf, type Machine } from './oracle.ts';

export interface Held {
  name: string;
  principalId: string;
  role: string;
  scope: string;
  condition: string | null;
  description: string | null;
}

interface Moment {
  from: number;
  rules: readonly Rule[];
  machines: Machine[];
}

export class Referee {
  readonly breaches: string[] = [];
  /** The names of other people's assignments. */
  readonly foreign = new Set<string>();
  /** Whether a listing has claimed to be complete and was not. Nothing else can show where a principal has gone. */
  listingsLied = false;
  /** Whether a process has died in a pass that had begun to revoke. */
  revocationCutShort = false;
  private readonly moments: Moment[] = [];
  private readonly firstGranted = new Map<string, number>();

  get now() {
    return this.moments.at(-1)!;
  }

  record(rules: readonly Rule[], machines: Machine[]) {
    this.moments.push({ from: Date.now(), rules, machines: structuredClone(machines) });
  }

  /** `since` is the earliest time that the writer can have read of. */
  judgeGrant(row: Held, since: number) {
    const grant = grantOf(row);
    if (!this.firstGranted.has(grant)) this.firstGranted.set(grant, Date.now());
    const asked = this.views(since).some(({ rules, machines }) =>
      conditionsByGrant(rules, machines).get(grant)?.has(row.condition),
    );
    if (!asked) this.breaches.push(`granted what no policy asked for: ${grant}`);
  }

  judgeRevocation(row: Held, since: number) {
    const grant = grantOf(row);
    const views = this.views(since);
    const wantedThroughoutBy = ({ number }: Machine) =>
      views.every(({ rules, machines }) =>
        conditionsByGrant(
          rules,
          machines.filter((each) => each.number === number),
        ).has(grant),
      );
    const hidden = this.listingsLied && this.hasWandered(row.principalId);
    if (!hidden && this.now.machines.some(wantedThroughoutBy))
      this.breaches.push(`revoked what was wanted throughout: ${grant}`);

    const orphan = views.every(({ machines }) => machines.every(({ principal }) => principal !== row.principalId));
    if (orphan && Date.now() - this.firstGranted.get(grant)! <= 600_000)
      this.breaches.push(`revoked a young grant for its holder's absence: ${grant}`);
  }

  /** Whether a principal has been held under more than one id, by a move or by sharing. */
  hasWandered(principalId: string) {
    const holders = this.moments.flatMap(({ machines }) => machines).filter((each) => each.principal === principalId);
    return new Set(holders.map(({ id }) => id)).size > 1;
  }

  /** Before any sweep that nothing asked for. */
  judgeLiving(rows: Held[]) {
    const { machines } = this.now;
    // One that was made for an id which has since gone must first come of age.
    const madeForLiving = ({ principalId, description }: Held) =>
      machines.some(
        ({ id, principal }) =>
          principal === principalId && description?.toLowerCase().includes(`"${id.toLowerCase()}"`),
      );
    // Only the pass that deleted an assignment knows to look for the principal's other holders. And a conflict
    // between two holders leaves nothing behind by which the one's event could lead to the other.
    const excused = (grant: string) =>
      this.hasWandered(grant.split(' ')[0]) &&
      (this.revocationCutShort ||
        this.moments.some((then) => (conditionsByGrant(then.rules, then.machines).get(grant)?.size ?? 0) > 1));
    this.compare('without a sweep', rows, madeForLiving, excused);
  }

  judgeSwept(rows: Held[]) {
    this.compare(
      'after a sweep',
      rows,
      () => true,
      () => false,
    );
  }

  private compare(when: string, rows: Held[], mustGo: (row: Held) => boolean, excused: (grant: string) => boolean) {
    const wanted = conditionsByGrant(this.now.rules, this.now.machines);
    for (const [grant, conditions] of wanted) {
      const row = rows.find((each) => grantOf(each) === grant);
      const holds = row && (this.foreign.has(row.name) || conditions.has(row.condition));
      if (!holds && conditions.size === 1 && !excused(grant)) this.breaches.push(`missing ${when}: ${grant}`);
    }
    for (const row of rows)
      if (!this.foreign.has(row.name) && !wanted.has(grantOf(row)) && mustGo(row) && !excused(grantOf(row)))
        this.breaches.push(`left over ${when}: ${grantOf(row)}`);
  }

  /** Every pairing of a policy and a state of the machines since then. */
  private views(since: number) {
    const recent = this.moments.slice(
      Math.max(
        this.moments.findLastIndex(({ from }) => from < since),
        0,
      ),
    );
    const policies = new Set(recent.map(({ rules }) => rules));
    return [...policies].flatMap((rules) => recent.map(({ machines }) => ({ rules, machines })));
  }
}
