/** Holds each write and the final state to the promises. */
import type { Simulator } from '../../src/local/arm/simulator.ts';
import { Audit } from './audit.ts';
import { Losses, type Written } from './losses.ts';
import { conditionsByGrant, grantOf, type Machine } from './oracle.ts';
import { Past, type Held, type Writer } from './past.ts';

/** The grants that are desired under more than one condition. */
const conflictsIn = ({ rules, machines }: Past['now']) =>
  [...conditionsByGrant(rules, machines)].flatMap(([grant, { size }]) => (size > 1 ? grant : []));

export class Referee {
  readonly breaches: string[] = [];
  readonly past = new Past();
  readonly audit = new Audit();
  /** The names of other people's assignments. */
  readonly foreign = new Set<string>();
  /** The kinds of listing that have claimed to be complete and were not. */
  readonly emptyListings = new Set<string>();
  /** Whether any run has reported a hold. */
  braked = false;
  private readonly losses: Losses;
  private readonly written = new Map<string, Written>();
  private readonly firstGranted = new Map<string, number>();
  private readonly lastHeld = new Map<string, number>();

  constructor(
    private readonly sim: Simulator,
    maxRevoke: number,
  ) {
    this.losses = new Losses(
      this.past,
      maxRevoke,
      () => sim.options.listLagMs,
      (text) => this.breaches.push(text),
    );
  }

  /** Someone else is about to change or delete it. */
  tampered(method: string, row: Omit<Held, 'name'>) {
    this.audit.tampered(method, grantOf(row));
    this.lastHeld.set(grantOf(row), Date.now());
  }

  /** A run that was shown no such assignment takes its write for the one that made it. */
  repeated(row: Held, writer: Writer) {
    const written = this.written.get(grantOf(row))!;
    if (written.createdAt >= writer.since - this.sim.options.listLagMs) written.createdAt = Date.now();
  }

  judgeWrite(before: Held | undefined, after: Held | undefined, writer: Writer, replyLost: boolean) {
    const row = (after ?? before)!;
    const grant = grantOf(row);
    const { listLagMs, genericLagMs = 0, staleReadMs } = this.sim.options;
    const listedSince = writer.since - Math.max(listLagMs, genericLagMs, staleReadMs);
    // A resource is read directly. Only a listing can show who else has its principal.
    const since = this.past.hasWandered(row.principalId) ? listedSince : writer.since - staleReadMs;
    const written = this.written.get(grant);
    this.audit.wrote(after ? 'PUT' : 'DELETE', grant, replyLost, writer.cutShort);

    if (!after) {
      this.judgeRevocation(row, since, listedSince);
      if (written!.createdAt < writer.runSince) this.judgeReplacement(row, written!, since, listedSince);
      if (!this.mayBeHidden(row.principalId)) this.losses.judge(row, undefined, written!, writer, since);
      this.lastHeld.set(grant, Date.now());
      return;
    }
    if (before?.condition !== after.condition) this.judgeGrant(after, since);
    if (!before) {
      const others = this.ours(row.principalId)
        .filter(({ name }) => name !== row.name)
        .map((each): [Held, Written] => [each, this.written.get(grantOf(each))!]);
      // A run that has just deleted the old half may put either half back.
      if (!this.lastHeld.has(grant)) this.losses.judgeCreation(after, others, writer, listedSince);
    } else if (before.condition === written!.condition && after.condition !== before.condition) {
      // To a run whose listing cannot show it yet this is a new grant, such as a machine made a moment later would get.
      if (written!.createdAt < writer.since - listLagMs)
        this.losses.judge(before, after, written!, writer, listedSince);
    }
    const createdAt = before ? written!.createdAt : Date.now();
    this.written.set(grant, { createdAt, readSince: listedSince, condition: after.condition });
    this.repeated(after, writer);
  }

  private ours(principalId: string) {
    return this.sim.assignments().filter((row) => row.principalId === principalId && !this.foreign.has(row.name));
  }

  /** `since` is the earliest time that the writer can have read of. */
  private judgeGrant(row: Held, since: number) {
    const grant = grantOf(row);
    if (!this.firstGranted.has(grant)) this.firstGranted.set(grant, Date.now());
    const desired = this.past
      .views(row.principalId, since)
      .some(({ rules, machines }) => conditionsByGrant(rules, machines).get(grant)?.has(row.condition));
    if (!desired) this.breaches.push(`granted what no policy asked for: ${grant}`);
  }

  private judgeRevocation(row: Held, since: number, listedSince: number) {
    const { past } = this;
    const grant = grantOf(row);
    const views = past.views(row.principalId, since);
    const wantedThroughoutBy = ({ number }: Machine) =>
      views.every(({ rules, machines }) =>
        conditionsByGrant(
          rules,
          machines.filter((each) => each.number === number),
        ).has(grant),
      );
    if (!this.mayBeHidden(row.principalId) && past.now.machines.some(wantedThroughoutBy))
      this.breaches.push(`revoked what was wanted throughout: ${grant}`);

    const orphan = past.holders(row.principalId, listedSince).every(({ length }) => length === 0);
    // Azure's clock is read in whole seconds.
    if (orphan && Date.now() - this.firstGranted.get(grant)! < 599_000)
      this.breaches.push(`revoked a young grant for its holder's absence: ${grant}`);
  }

  private judgeReplacement(row: Held, written: Written, since: number, listedSince: number) {
    const replacement = this.losses.causeOf(row, written) === 'policy' && this.losses.replacementOf(row, since)?.grant;
    if (!replacement || this.lastHeld.get(replacement)! >= listedSince) return;
    if (!this.sim.assignments().some((each) => grantOf(each) === replacement))
      this.breaches.push(`revoked before its replacement was there: ${grantOf(row)}`);
  }

  /** Whether nothing could show who else has the principal. The generic listing does not show a cluster's. */
  private mayBeHidden(principalId: string) {
    const shared = this.past.isShared(principalId);
    const blind =
      this.emptyListings.has('lists') &&
      (shared || this.emptyListings.has('genericLists') || this.genericLagsAMove(principalId));
    return blind && this.past.hasWandered(principalId);
  }

  private genericLagsAMove(principalId: string) {
    const lately = Date.now() - (this.sim.options.genericLagMs ?? 0) - 60_000;
    return (
      Boolean(this.sim.options.genericLagMs) &&
      new Set(
        this.past
          .holders(principalId, lately)
          .flat()
          .map(({ id }) => id),
      ).size > 1
    );
  }

  /** Of a history with only ordinary work. A conflict in the policy is not that, nor more moves than the default allowance. */
  judgeOrdinary() {
    const { moments } = this.past;
    const ids = new Set(moments.flatMap(({ machines }) => machines.map(({ id }) => id)));
    const conflicted = moments.some((then) => conflictsIn(then).length > 0);
    if (this.braked && !conflicted && ids.size <= 20) this.breaches.push('ordinary work needed approval');
  }

  /** Before any sweep that nothing asked for. */
  judgeLiving() {
    if (this.braked) return this.judgeOrdinary();
    const { past } = this;
    // One that was made for an id which has since gone must first come of age.
    const madeForLiving = ({ principalId, description }: Held) =>
      past.now.machines.some(
        ({ id, principal }) =>
          principal === principalId && description?.toLowerCase().includes(`"${id.toLowerCase()}"`),
      );
    // A conflict between two holders leaves nothing behind by which the one's event could lead to the other.
    const excused = (grant: string) =>
      past.hasWandered(grant.split(' ')[0]) && past.moments.some((then) => conflictsIn(then).includes(grant));
    this.compare('without a sweep', madeForLiving, excused);
  }

  /** What a sweep has left, it must have named. */
  judgeReport({ held, findings }: any) {
    const { rules, machines } = this.past.now;
    const wanted = conditionsByGrant(rules, machines);
    const said = JSON.stringify([held, findings]).toLowerCase();
    for (const row of this.sim.assignments())
      if (!this.foreign.has(row.name) && !wanted.has(grantOf(row)) && !said.includes(row.scope.toLowerCase()))
        this.breaches.push(`kept in silence: ${grantOf(row)}`);
  }

  judgeSwept() {
    const { rules, machines } = this.past.now;
    const wanted = conditionsByGrant(rules, machines);
    const taken = this.sim
      .assignments()
      .filter((row) => this.foreign.has(row.name) && wanted.get(grantOf(row))?.has(row.condition) === false);
    // A disagreement on a condition leaves a grant unmade, and so a replacement that needs it, whole.
    const stuck = [...conflictsIn(this.past.now), ...taken.map(grantOf)]
      .flatMap((grant) => this.ours(grant.split(' ')[0]))
      .filter((row) => !wanted.get(grantOf(row))?.has(row.condition))
      .filter((row) => this.losses.causeOf(row, this.written.get(grantOf(row))!) !== 'resource');
    const excused = (grant: string) => stuck.some(({ principalId }) => grant.startsWith(principalId));
    this.compare('after a sweep', () => true, excused);
    this.breaches.push(...this.audit.breaches());
  }

  private compare(when: string, mustGo: (row: Held) => boolean, excused: (grant: string) => boolean) {
    const rows = this.sim.assignments();
    const wanted = conditionsByGrant(this.past.now.rules, this.past.now.machines);
    for (const [grant, conditions] of wanted) {
      const row = rows.find((each) => grantOf(each) === grant);
      const holds = row && (this.foreign.has(row.name) || conditions.has(row.condition));
      if (!holds && conditions.size === 1 && !excused(grant)) this.breaches.push(`missing ${when}: ${grant}`);
    }
    for (const row of rows)
      if (!this.foreign.has(row.name) && !wanted.has(grantOf(row)) && mustGo(row) && !excused(grantOf(row)))
        this.breaches.push(`left over ${when}: ${grantOf(row)}`);
  }
}
