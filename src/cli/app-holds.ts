/** What the deployed app's brake holds. A person's run must not take it unapproved, however little is left of it. */
import { Arm } from '../azure/arm.ts';
import { Fault } from '../azure/fault.ts';
import { groupOf, keyOf, lastSegment, rootOf } from '../azure/ids.ts';
import { findApps, findSystemTopic, findWiring, installationName } from '../deployment/installation.ts';
import { statusIn } from '../deployment/status.ts';
import type { Elsewhere } from '../reconcile/guard/brake.ts';
import { settings } from '../settings.ts';
import type { Session } from './session.ts';

/** A subscription that hangs must not hold up the revocations in another. */
const SEARCH_MS = 3000;

/** Where the subscription's events go. That shows an app which the caller may not see. */
async function wiredGroups(arm: Arm, subscription: string, owner: string): Promise<string[]> {
  const topic = await findSystemTopic(arm, subscription);
  const wiring = topic && !(topic instanceof Fault) ? await findWiring(arm, topic) : [];
  const groups = wiring instanceof Fault ? [] : wiring.flatMap(({ destination }) => groupOf(destination) ?? []);
  return groups.filter((group) => keyOf(lastSegment(group)) === keyOf(installationName(owner)));
}

/** `loser` is the id of a resource that would lose something. */
export async function holdsOfApp({ clients, policy: { owner } }: Session, loser: string): Promise<Elsewhere> {
  const arm = new Arm(clients, { hurried: true });
  const [{ apps }, wired] = await Promise.all([
    findApps(new Arm(clients, { hurried: true, signal: AbortSignal.timeout(SEARCH_MS) }), owner),
    wiredGroups(arm, rootOf(loser), owner),
  ]);
  const group = [...wired, ...apps.flatMap((app) => app.group ?? [])][0];
  const reply = group === undefined ? undefined : await statusIn(arm, group, settings.appKey());
  if (!reply || (reply.outcome !== 'answered' && reply.absent)) return { rules: [] };
  if (reply.outcome !== 'answered') return { rules: [], unknown: `${reply.message} ${reply.remedy}` };
  const { held, problems } = reply.status;
  return held ? { rules: held.map(({ rule }) => rule) } : { rules: [], unknown: problems.join(' ') };
}
