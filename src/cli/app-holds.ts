/** What the deployed app's brake holds. A person's run must not take it unapproved, however little is left of it. */
import { Arm } from '../azure/arm.ts';
import { Fault } from '../azure/fault.ts';
import { groupOf, keyOf, lastSegment, rootOf } from '../azure/ids.ts';
import {
  findApps,
  findSystemTopic,
  findWiring,
  installationName,
  listRights,
  rightDescription,
} from '../deployment/installation.ts';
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

/** `unknown` says why there may be an app that was not found. */
async function groupOfApp(
  { clients, policy: { owner } }: Session,
  loser: string,
): Promise<{ group?: string; unknown?: string }> {
  const arm = new Arm(clients, { hurried: true });
  const wired = await wiredGroup(arm, rootOf(loser), owner);
  if (typeof wired === 'string') return { group: wired };
  const { apps, fault } = await findApps(
    new Arm(clients, { hurried: true, signal: AbortSignal.timeout(SEARCH_MS) }),
    owner,
  );
  if (apps[0]) return apps[0];
  const rights = await listRights(arm, groupOf(loser) ?? loser);
  if (rights instanceof Fault)
    return rights.transient ? { unknown: `It could not be looked for: ${rights.message}` } : {};
  const right = rights.find(({ description }) => description === rightDescription(owner));
  if (right && !fault) {
    const remedy = 'If the app is gone, delete that assignment. If not, get Reader on its group.';
    return { unknown: `It was not found, but has the assignment ${right.name} on ${right.scope}. ${remedy}` };
  }
  return fault && (right ?? wired?.transient) ? { unknown: `It could not be looked for: ${fault.message}` } : {};
}

/** Release 0.2.0 does not name the resources, so its holds cover their rules whole. */
function holdOf(held: NonNullable<AppStatus['held']>[number], policy = ''): Hold {
  const { rule, resources, reason = 'the app counted it', resourceIds = [], places = [] } = held;
  const cause = held.cause === 'policy' || held.cause === 'missing' ? held.cause : 'resource';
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
  const { group, unknown } = await groupOfApp(session, loser);
  if (!group) return { recent: [], unknown };
  const reply = await statusIn(new Arm(session.clients), group, settings.appKey());
  if (reply.outcome !== 'answered' && reply.absent) return { recent: [] };
  if (reply.outcome !== 'answered') return { recent: [], unknown: `${reply.message} ${reply.remedy}` };
  const { held, problems, policy, countedAt } = reply.status;
  return {
    recent: [],
    holds: held?.map((each) => holdOf(each, policy)),
    countedAt: countedAt === undefined ? undefined : Date.parse(countedAt),
    unknown: held ? undefined : problems.join(' '),
  };
}
