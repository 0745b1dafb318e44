/** Reads all that the assignment planners need. */
import type { Assignment } from '../../../azure/assignments.ts';
import { OUT_OF_TIME, type Fault } from '../../../azure/fault.ts';
import { isUnder, keyOf, rootOf } from '../../../azure/ids.ts';
import type { Finding } from '../../change.ts';
import type { Context } from '../../context.ts';
import type { Resolved } from '../../observe/catalogue.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import { gather } from '../../observe/stragglers.ts';
import { isSweep } from '../../request.ts';
import { coverageOf, furtherRoots, openingCoverage, pagesKey, strayTest, type Coverage } from './coverage.ts';
import { desiredIn, type Desired, type DesiredGrant } from './desired.ts';
import { doubtEmptyListings, unlessEmptied } from './empty-listings.ts';
import type { Journal } from './journal.ts';
import { listRoot, unlisted, type RootListing } from './listing.ts';
import { classify, tripleOf, type CurrentAssignment, type Triple } from './ownership.ts';
import { unseenWitnesses } from './witnesses.ts';

export interface Current {
  desired: Desired;
  /** By the lower-case name or GUID that was looked up. */
  roles: Map<string, Resolved>;
  /** By triple: anyone's assignments that this round's resources hold or held. */
  assignments: Map<string, CurrentAssignment>;
  /** Whether it is known if such an assignment exists. */
  covers: (grant: Omit<Triple, 'role'>) => boolean;
  /** Whether a listing shows one that is not this round's. */
  isOthers: (triple: string) => boolean;
  /** Ours that nothing desires. */
  undesired: CurrentAssignment[];
  /** By the target's key. */
  missingTargets: Map<string, Fault>;
  used: Map<string, number>;
  findings: Finding[];
  /** The journal's count when the listings began. */
  listedAt: number;
  /** The roots in which an earlier policy may have granted. */
  former: string[];
  sweeping: boolean;
  /** Whether a person's approval may reach beyond `scopes`. */
  approved: boolean;
}

export function tripleFor({ scope, principal, grant }: DesiredGrant, roles: Current['roles']): string | undefined {
  const role = roles.get(keyOf(grant.role));
  return role && 'guid' in role ? tripleOf({ scope, principal, role: role.guid }) : undefined;
}

interface Begun {
  root: string;
  principal?: string;
  read: Promise<RootListing & { listedAt: number }>;
}

/** The listings of one round, each made once. */
class Listings {
  private readonly begun = new Map<string, Begun>();
  private readonly context: Context;
  private readonly journal: Journal;

  constructor(context: Context, journal: Journal) {
    this.context = context;
    this.journal = journal;
  }

  begin(coverage: Coverage): void {
    for (const [root, whose] of coverage) {
      for (const principal of whose === 'all' ? [undefined] : whose) {
        const key = principal ? `${root} ${principal}` : root;
        if (!this.begun.has(root) && !this.begun.has(key))
          this.begun.set(key, { root, principal, read: this.list(root, principal) });
      }
    }
  }

  /** By root or, for one principal's, by root and principal. */
  async all(): Promise<Map<string, RootListing & { listedAt?: number }>> {
    const { partition, input } = this.context;
    const reads = Array.from(this.begun.values(), ({ root, read }) => ({ own: root === partition.root, read }));
    const results = await gather<Awaited<Begun['read']> | undefined>(input.state.hurried, reads, undefined);
    return new Map(
      Array.from(this.begun, ([key, { root }], index) => [key, results[index] ?? unlisted(root, OUT_OF_TIME)]),
    );
  }

  private list(root: string, principal: string | undefined): Begun['read'] {
    const { arm, places, partition, memory, share } = this.context;
    const read = async (through = arm): Begun['read'] => {
      const listedAt = this.journal.serial;
      const listing = await listRoot(through, places, root, principal);
      if (!principal && listing.pages > 0) memory.pages.set(pagesKey(root), listing.pages);
      return { ...(principal ? listing : await unlessEmptied(through, this.context, root, listing)), listedAt };
    };
    const othersToo = root !== partition.root || places.targets.has(root);
    return !principal && othersToo ? share(pagesKey(root), read) : read();
  }
}

export function openCurrent(context: Context, journal: Journal): (snapshot: Snapshot) => Promise<Current> {
  const { arm, policy, places, input, catalogue, made } = context;
  const listings = new Listings(context, journal);
  const roles: Current['roles'] = new Map();
  const isStray = strayTest(context);
  const belied = doubtEmptyListings(context);
  listings.begin(openingCoverage(context));

  return async (snapshot) => {
    const desired = desiredIn(snapshot);
    listings.begin(coverageOf(context, snapshot));
    const needed = desired.grants.map(({ grant, scope }) => ({ role: grant.role, scope }));
    const [first] = await Promise.all([listings.all(), catalogue.resolveAll(needed, roles)]);
    const listed: typeof first = new Map([...first, ...(await belied(first, desired.grants, roles))]);

    const listingOf = (root: string, principal: string): RootListing | undefined =>
      listed.get(root) ?? listed.get(`${root} ${principal}`);
    const covers: Current['covers'] = ({ scope, principal }) => {
      const own = listingOf(rootOf(scope), principal);
      if (own) return own.gaps.every((gap) => !isUnder(scope, gap));
      const homes = desired.holders.get(principal)?.map(homeOf) ?? [];
      return homes.some(
        (home) => places.inherits(home, rootOf(scope)) && listingOf(home, principal)?.gaps.length === 0,
      );
    };
    const inRound = (assignment: CurrentAssignment): boolean => {
      const { principal, whose, resource, scope } = assignment;
      if (desired.holders.has(principal)) return true;
      if (whose === 'foreign') return false;
      if (resource && (snapshot.concerns(resource) || input.state.crowded.includes(rootOf(scope)))) return true;
      return isStray(assignment) && snapshot.selects(resource?.id ?? scope);
    };
    const assignments: Current['assignments'] = new Map();
    const used: Current['used'] = new Map();
    let listedAt = journal.serial;
    for (const [key, listing] of listed) {
      for (const each of listing.assignments) if (inRound(each)) assignments.set(each.triple, each);
      if (listing.used !== undefined) used.set(key, listing.used);
      listedAt = Math.min(listedAt, listing.listedAt ?? Infinity);
    }

    const omissions = await unseenWitnesses(context, listingOf);

    const cares = (assignment: Assignment): boolean =>
      covers(assignment) && inRound(classify(policy.owner, assignment));
    const roots = new Set([
      ...Array.from(listed.keys(), (key) => key.split(' ', 1).join('')),
      ...places.hierarchy.keys(),
    ]);
    for (const [triple, state] of await journal.corrections({ arm, pass: made, listedAt }, roots, assignments, cares)) {
      if (state === 'gone') assignments.delete(triple);
      else assignments.set(triple, classify(policy.owner, state));
    }

    const triples = new Set(desired.grants.map((grant) => tripleFor(grant, roles)));
    const undesired = [...assignments.values()].filter(({ whose, triple }) => whose === 'ours' && !triples.has(triple));
    // Only for their names.
    await catalogue.resolveAll(undesired, roles);
    const approved = input.approved !== undefined;
    const findings = [...listed.values()].flatMap((listing) =>
      listing.findings.map((finding) => places.softened(finding, approved)),
    );
    return {
      desired,
      roles,
      assignments,
      covers,
      isOthers: (triple) =>
        [...listed.values()].some((listing) =>
          listing.assignments.some((each) => each.triple === triple && !inRound(each)),
        ),
      undesired,
      missingTargets: new Map(),
      used,
      findings: [...findings, ...omissions],
      listedAt,
      former: furtherRoots(context),
      sweeping: isSweep(input),
      approved,
    };
  };
}
