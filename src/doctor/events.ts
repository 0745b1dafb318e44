/** Whether a subscription's events reach the app. */
import type { Arm } from '../azure/arm.ts';
import { Fault } from '../azure/fault.ts';
import { isUnder } from '../azure/ids.ts';
import { findSystemTopic, findWiring, type InstalledApp } from '../deployment/installation.ts';
import { failed, note, ok, type Check } from './check.ts';
import { grantCommand, REDEPLOY, type Holder } from './rights.ts';

export async function checkEvents(arm: Arm, subscription: string, caller: Holder, app?: InstalledApp): Promise<Check> {
  const topic = await findSystemTopic(arm, subscription);
  const found = topic instanceof Fault ? topic : topic ? await findWiring(arm, topic) : [];
  if (found instanceof Fault) {
    const remedy = found.status === 403 ? `Run: ${grantCommand(caller, 'Reader', subscription)}` : undefined;
    return note('events', `The event wiring of ${subscription} could not be read: ${found.message}`, remedy);
  }
  // Another owner's installation has a queue of the same name.
  const ours = found.filter(({ destination }) => !app?.group || isUnder(destination, app.group));
  const working = ours.find(({ state }) => state === 'Succeeded');
  if (working) return ok('events', `${subscription} sends its events to ${working.destination}.`);
  const fault = ours[0] ? `event wiring in the state ${ours[0].state}` : 'no event wiring';
  return failed('events', `${subscription} has ${fault}, so its machines wait for a sweep.`, REDEPLOY);
}
