/** Whether the app is running, has this policy, and is getting its work done. */
import type { Arm } from '../azure/arm.ts';
import { statusIn, type AppStatus } from '../deployment/status.ts';
import type { Policy } from '../policy/model.ts';
import { settings } from '../settings.ts';
import { failed, note, ok, type Check } from './check.ts';

/** As in the alert: a sweep may wait half an hour, and hold up the next. */
const SWEEP_OVERDUE_MS = 3_600_000;

const CHANGED: Partial<Record<string, string>> = {
  policy: 'the policy changed',
  resource: 'the resources changed',
  missing: 'the resources are missing',
};

function policyChecks({ policy, mode }: AppStatus, local: Policy | undefined): Check[] {
  if (!policy) return [];
  const has = `It has policy ${policy}, in ${mode} mode`;
  if (!local) return [ok('app', `${has}.`)];
  if (local.hash === policy) return [ok('app', `${has}, which is the local one.`)];
  return [note('app', `${has}, but the local one is ${local.hash}.`, 'Deploy the local one, if it is the newer.')];
}

function sweepCheck({ lastSweep }: AppStatus, now: number): Check {
  const start = '`POST /api/sweep` starts one.';
  if (!lastSweep) return note('app', 'No sweep has ended yet.', `One starts every 10 minutes, and ${start}`);
  const { id, endedAt, status, counts } = lastSweep;
  const { create = 0, update = 0, delete: removed = 0, failed: failures = 0, resources = 0 } = counts;
  const message = `The last sweep ${status} at ${endedAt}: ${create} added, ${update} changed, ${removed} removed and ${failures} failed, across ${resources} resources.`;
  if (now - Date.parse(endedAt) > SWEEP_OVERDUE_MS)
    return failed('app', `${message} That is over an hour ago.`, `Check that the app can reach its storage. ${start}`);
  return status === 'succeeded'
    ? ok('app', message)
    : failed('app', message, `\`GET /api/runs/${id}\` has its findings.`);
}

function holdChecks(held: NonNullable<AppStatus['held']>): Check[] {
  if (held.length === 0) return [ok('app', 'Nothing is held.')];
  return held.map(({ rule, since, cause, resources, remedy }) => {
    const loss = `${resources} would lose access, as ${CHANGED[cause] ?? cause}`;
    return failed('app', `The brake holds rule ${rule} since ${since}: ${loss}.`, remedy);
  });
}

export function statusChecks(url: string, status: AppStatus, local: Policy | undefined, now: number): Check[] {
  return [
    ok('app', `Version ${status.version} is running at ${url}.`),
    ...status.problems.map((problem) => failed('app', problem, 'Correct that, and deploy again.')),
    ...policyChecks(status, local),
    ...(status.held ? [sweepCheck(status, now), ...holdChecks(status.held)] : []),
  ];
}

export async function checkRunning(arm: Arm, group: string, policy: Policy): Promise<Check[]> {
  const reply = await statusIn(arm, group, settings.appKey());
  if (reply.outcome === 'answered') return statusChecks(reply.url, reply.status, policy, Date.now());
  return [(reply.outcome === 'down' ? failed : note)('app', reply.message, reply.remedy)];
}
