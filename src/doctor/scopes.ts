/** Whether each scope exists in the cloud and tenant that were asked. */
import type { Arm } from '../azure/arm.ts';
import { CLOUD_NAMES } from '../azure/cloud.ts';
import { Fault } from '../azure/fault.ts';
import { groupOf, isManagementGroup, toPath } from '../azure/ids.ts';
import { remedyFor } from '../azure/remedies.ts';
import { failed, ok, type Check } from './check.ts';
import { grantCommand, type Holder } from './rights.ts';

const ELSEWHERE = new Set(['SubscriptionNotFound', 'InvalidAuthenticationTokenTenant']);

function versionFor(scope: string): string {
  if (isManagementGroup(scope)) return '2020-05-01';
  return groupOf(scope) ? '2021-04-01' : '2022-12-01';
}

export async function checkScope(arm: Arm, scope: string, caller: Holder, tenantId = 'unknown'): Promise<Check> {
  const reply = await arm.get(`${toPath(scope)}?api-version=${versionFor(scope)}`);
  if (!(reply instanceof Fault)) return ok('scopes', `${scope} exists.`);
  const { name } = arm.clients.cloud;
  if (ELSEWHERE.has(reply.code)) {
    const others = CLOUD_NAMES.filter((other) => other !== name).join(' or ');
    return failed(
      'scopes',
      `${scope} was not found in cloud ${name}, tenant ${tenantId} (${reply.code}).`,
      `Check the id. If it is in another cloud, set ROLECALL_CLOUD to ${others}. If it is in another tenant, sign in there.`,
    );
  }
  const remedy =
    reply.status === 403 ? `Check the id, then run: ${grantCommand(caller, 'Reader', scope)}` : remedyFor(reply).remedy;
  return failed('scopes', `${scope} could not be read: ${reply.message}`, remedy);
}
