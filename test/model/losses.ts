/** Judges each loss by its cause. Where the cause is open to doubt, the writer gets the benefit of it. */
import { conditionsByGrant, desiredBy, grantOf } from './oracle.ts';
import type { Held, Past, Writer } from './past.ts';

/** Less than the brake's hour, since a revocation may land some minutes after it was let through. */
const WINDOW_MS = 50 * 60_000;

/** What we last wrote of a grant. */
export interface Written {
  createdAt: number;
  /** The earliest time that its writer can have read of. */
  readSince: number;
  condition: string | null;
}

const ruleOf = ({ description }: Held) => /"rule":"([^"]+)"/.exec(description ?? '')?.[1];
const contains = (outer: string, inner: string) => inner.toLowerCase().startsWith(`${outer.toLowerCase()}/`);

export class Losses {
  private readonly counted: { allowance: unknown; principal: string; at: number }[] = [];

  constructor(
    private readonly past: Past,
    private readonly maxRevoke: number,
    private readonly listLagMs: () => number,
    private readonly breach: (text: string) => void,
  ) {}

  /** The one cause that the grant's change can have, if there is only one. */
  causeOf({ principalId }: Held, written: Written) {
    const { past } = this;
    const edited = past.policies(written.readSince).length > 1;
    const states = past.holders(principalId, written.readSince);
    // Nothing was written for the time before it had a holder.
    const held = states.slice(
      Math.max(
        states.findIndex(({ length }) => length > 0),
        0,
      ),
    );
    const changed = new Set(held.map((each) => JSON.stringify(each))).size > 1;
    return edited === changed ? 'either' : edited ? 'policy' : 'resource';
  }

  /** What the grant's rule gives its holder instead, under every policy since then. */
  replacementOf(row: Held, since: number) {
    const instead = this.past.views(row.principalId, since).map(({ rules, machines }) => {
      // What another cluster with the same identity gets does not replace what this one had.
      const own = machines.filter(({ id }) => row.description?.toLowerCase().includes(`"${id.toLowerCase()}"`));
      return (own.length > 0 ? own : machines)
        .flatMap((each) => desiredBy(rules, each))
        .filter(({ rule }) => rule === ruleOf(row));
    });
    const [[first]] = instead;
    const agreed = instead.every(
      (desired) => desired.length > 0 && desired.every(({ grant }) => grant === first.grant),
    );
    return agreed && first.grant !== grantOf(row) ? first : undefined;
  }

  /** A deletion, or with `after` a change of condition. `since` is the earliest time that the writer can have read of. */
  judge(row: Held, after: Held | undefined, written: Written, writer: Writer, since: number) {
    const { past } = this;
    const { principalId } = row;
    const living = past
      .since(since)
      .map(({ machines }) =>
        machines.filter(({ principal, lostPrincipal }) => (principal ?? lostPrincipal) === principalId),
      );
    const free = living.some((machines) => machines.length === 0 || machines.some(({ quarantined }) => quarantined));
    const fewer = new Set(living.map(({ length }) => length)).size > 1;
    const undoesItsOwn = written.createdAt >= writer.runSince;
    // Under another id and without its principal, nothing shows that it is the same machine.
    const untraceable = living
      .flat()
      .some(({ id, principal }) => !principal && !row.description?.toLowerCase().includes(`"${id.toLowerCase()}"`));
    if (free || fewer || untraceable || undoesItsOwn || writer.person?.approved) return;

    const cause = this.causeOf(row, written);
    const what = `${after ? 'changed the condition of' : 'revoked'} ${grantOf(row)}`;
    if (cause === 'resource' && !after && !this.past.isShared(principalId))
      this.count(writer.person?.name ?? 'app', principalId, WINDOW_MS, `past the hour's allowance: ${what}`);
    if (cause !== 'policy') return;

    const policies = past.policies(writer.since);
    const objection = this.objectionTo(row, after, written, writer, since);
    if (objection) this.breach(`unapproved, ${objection}: ${what}`);
    // What no listing showed yet when the policy came could not be counted with the rest.
    const edited = past.moments.find(({ rules }) => rules === policies[0])!.from;
    if (policies.length === 1 && !writer.person && written.createdAt < edited - this.listLagMs())
      this.count(policies[0], principalId, Infinity, `past the allowance of one policy: ${what}`);
  }

  /** The new half of a replacement that is held may not be made either. */
  judgeCreation(made: Held, others: [Held, Written][], writer: Writer, since: number) {
    if (writer.person?.approved) return;
    for (const [row, written] of others) {
      const widens = row.role === made.role && contains(made.scope, row.scope);
      if (!widens || written.createdAt >= Math.min(since, writer.runSince) || this.causeOf(row, written) !== 'policy')
        continue;
      const stillDesired = this.past
        .views(row.principalId, since)
        .some(({ rules, machines }) =>
          machines.some((each) => desiredBy(rules, each).some(({ grant }) => grant === grantOf(row))),
        );
      if (!stillDesired && this.replacementOf(row, since)?.grant === grantOf(made))
        this.breach(`unapproved, a wider replacement was made: ${grantOf(made)}`);
    }
  }

  private objectionTo(row: Held, after: Held | undefined, written: Written, writer: Writer, since: number) {
    if (!writer.sweeps) return "an event run acted on the policy's change";
    if (this.past.isShared(row.principalId)) return 'a cluster lost access';
    if (after) return after.condition === null && 'the condition was dropped';
    const replacement = this.replacementOf(row, since);
    const wider = replacement?.role === row.role && contains(replacement.scope, row.scope);
    const hadBoth = this.past.views(row.principalId, written.readSince).some(({ rules, machines }) => {
      const wanted = conditionsByGrant(rules, machines);
      return wanted.has(grantOf(row)) && wanted.has(replacement?.grant ?? '');
    });
    if (wider && !hadBoth) return 'the replacement is wider';
    const mistyped = this.past
      .policies(since)
      .every((rules) => rules.some(({ name, tiers }) => name === ruleOf(row) && tiers.includes('wbe')));
    if (mistyped) return 'its rule matches nothing';
    const renamed = this.past.views(row.principalId, since).every(({ rules, machines }) => {
      const meant = rules.filter(
        ({ name, tiers }) => name === `${ruleOf(row)}-new` && /wbe|website/.test(tiers.join()),
      );
      const mended = meant.map((rule) => ({ ...rule, tiers: ['web'] }));
      return conditionsByGrant(mended, machines).has(grantOf(row));
    });
    return renamed && 'its renamed rule is mistyped';
  }

  private count(allowance: unknown, principal: string, windowMs: number, breach: string) {
    this.counted.push({ allowance, principal, at: Date.now() });
    const recent = this.counted.filter((each) => each.allowance === allowance && Date.now() - each.at < windowMs);
    if (new Set(recent.map((each) => each.principal)).size > this.maxRevoke) this.breach(breach);
  }
}
