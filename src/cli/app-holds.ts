/** What the deployed app's brake holds. A person's run must not take it unapproved, however little is left of it. */
import { Arm } from '../azure/arm.ts';
import { Fault } from '../azure/fault.ts';
import { groupOf, keyOf, lastSegment, rootOf } from '../azure/ids.ts';
import { findApps, findSystemTopic, findWiring, installationName } from '../deployment/installation.ts';
import { statusIn, type AppStatus } from '../deployment/status.ts';
import type { Brake } from '../reconcile/guard/brake.ts';
import type { Hold } from '../reconcile/guard/holds.ts';
import { settings } from '../settings.ts';
import type { Session } from './session.ts';

/** A subscription that hangs must not hold up the revocations in another. */
const SEARCH_MS = 3000;

/** Where the subscription's events go. That is quick in any estate, and shows an app which the caller may not see. */
async function wiredGroup(arm: Arm, subscription: string, owner: string): Promise<string | Fault | undefined> {
  const topic = await findSystemTopic(arm, subscription);
  if (!topic || topic instanceof Fault) return topic;
  const wiring = await findWiring(arm, topic);
  if (wiring instanceof Fault) return wiring;
  const groups = wiring.flatMap(({ destination }) => groupOf(destination) ?? []);
  return groups.find((group) => keyOf(lastSegment(group)) === keyOf(installationName(owner)));
}

async function groupOfApp({ clients, policy: { owner } }: Session, loser: string): Promise<string | Fault | undefined> {
  const wired = await wiredGroup(new Arm(clients, { hurried: true }), rootOf(loser), owner);
  if (typeof wired === 'string') return wired;
  const { apps, fault } = await findApps(
    new Arm(clients, { hurried: true, signal: AbortSignal.timeout(SEARCH_MS) }),
    owner,
  );
  return apps[0]?.group ?? (wired?.transient ? fault : undefined);
}

/** Release 0.2.0 does not name the resources, so its holds cover their rules whole. */
function holdOf(held: NonNullable<AppStatus['held']>[number], policy = ''): Hold {
  const { rule, resources, reason = 'the app counted it', resourceIds = [], places = [] } = held;
  const cause = held.cause === 'policy' ? 'policy' : 'resource';
  const partial = resources > resourceIds.length;
  return {
    rule,
    cause,
    reason,
    since: Date.parse(held.since),
    policy,
    keys: resourceIds,
    formerKeys: held.formerIds,
    resources,
    places,
    partial,
  };
}

/** The brake that a person's run starts from. `loser` is the id of a resource that would lose something. */
export async function brakeOfApp(session: Session, loser: string): Promise<Brake> {
  const group = await groupOfApp(session, loser);
  if (group instanceof Fault) return { recent: [], unknown: `It could not be looked for: ${group.message}` };
  const reply = group && (await statusIn(new Arm(session.clients), group, settings.appKey()));
  if (!reply || (reply.outcome !== 'answered' && reply.absent)) return { recent: [] };
  if (reply.outcome !== 'answered') return { recent: [], unknown: `${reply.message} ${reply.remedy}` };
  const { held, problems, policy } = reply.status;
  return {
    recent: [],
    holds: held?.map((each) => holdOf(each, policy)),
    unknown: held ? undefined : problems.join(' '),
  };
}
