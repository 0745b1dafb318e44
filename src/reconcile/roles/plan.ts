/** The custom role planner. A role is widened before any grant, and narrowed or deleted after every revocation. Pure. */
import { Fault } from '../../azure/fault.ts';
import { keyOf } from '../../azure/ids.ts';
import { roleId, type Role } from '../../azure/roles.ts';
import type { CustomRole, Permissions } from '../../policy/model.ts';
import { findingOf, type Action, type Plan, type Step } from '../change.ts';
import { untilApproved } from '../evidence.ts';
import type { View } from '../kind.ts';
import { describeRole, homeOf, roleGuid, roleWritten } from './mark.ts';
import type { Observed } from './read.ts';

const LISTS = ['actions', 'notActions', 'dataActions', 'notDataActions'] as const;

export interface Detail {
  role: Role;
  home: string;
}

const normal = (list: string[]): string => [...new Set(list.map(keyOf))].sort().join('\n');

function differences(live: Role, wanted: Role): string[] {
  const list = ({ permissions }: Role, name: keyof Permissions): string =>
    permissions.map((block) => normal(block[name])).join('\n\n');
  return [
    ...LISTS.filter((name) => list(live, name) !== list(wanted, name)),
    ...(normal(live.assignableScopes) === normal(wanted.assignableScopes) ? [] : ['assignableScopes']),
    ...(keyOf(live.name) === keyOf(wanted.name) ? [] : ['name']),
    ...(keyOf(live.description) === keyOf(wanted.description) ? [] : ['description']),
  ];
}

function step(stage: Step['stage'], action: Action, role: Role, home: string, why: string): Step<Detail> {
  const change = {
    kind: 'role',
    action,
    resource: roleId(home, role.guid),
    what: role.name,
    role: role.name,
    roleId: role.guid,
    scope: home,
    why,
  };
  return { stage, change, detail: { role, home } };
}

function planRole({ policy, input, memos }: View, declared: CustomRole, seen: Role | 'gone'): Step<Detail>[] {
  const { name, scope, assignableScopes, actions, notActions, dataActions, notDataActions } = declared;
  const guid = roleGuid(policy.owner, name);
  const permissions = [{ actions, notActions, dataActions, notDataActions }];
  const wanted: Role = {
    guid,
    name,
    builtIn: false,
    description: describeRole(policy.owner, scope),
    permissions,
    assignableScopes,
  };
  const written = memos.get(roleWritten(guid));
  if (written === `final ${policy.hash}`) return [];
  if (seen === 'gone') return written ? [] : [step('prepare', 'create', wanted, scope, 'the policy declares it')];
  const home = homeOf(policy.owner, seen);
  if (!home) return [];

  const kept = new Set(assignableScopes.map(keyOf));
  const dropped = seen.assignableScopes.filter((each) => !kept.has(keyOf(each)));
  const widened =
    dropped.length === 0
      ? wanted
      : {
          ...wanted,
          description: describeRole(policy.owner, home),
          assignableScopes: [...assignableScopes, ...dropped],
        };
  const differing = written ? [] : differences(seen, widened);
  const steps =
    differing.length > 0
      ? [
          step(
            'prepare',
            'update',
            widened,
            dropped.length === 0 ? scope : home,
            `it differs in ${differing.join(', ')}`,
          ),
        ]
      : [];
  // Only a sweep has revoked all that stands in the way.
  if (dropped.length > 0 && !input.resourceIds)
    steps.push(step('tidy', 'update', wanted, scope, `it is no longer assignable at ${dropped.join(', ')}`));
  return steps;
}

export function plan(view: View, { declared, dropped, findings }: Observed): Plan<Detail> {
  const planned: Plan<Detail> = { steps: [], findings: [...findings], unchanged: 0 };
  for (const { role, live } of declared) {
    const id = roleId(role.scope, roleGuid(view.policy.owner, role.name));
    if (live instanceof Fault) planned.findings.push(findingOf(live, id, `Custom role ${role.name} could not be read`));
    else planned.steps.push(...planRole(view, role, live));
  }
  for (const { role, home } of dropped) {
    if (view.memos.get(roleWritten(role.guid)) === 'deleted') continue;
    const inside = view.input.intent === 'destroy' || view.estate.within(home) === 'yes';
    const ruling = inside
      ? { why: 'the policy no longer has it' }
      : untilApproved(view, roleId(home, role.guid), `Custom role ${role.name}`, "it lies outside the policy's scopes");
    if ('keep' in ruling) planned.findings.push(...ruling.keep);
    else planned.steps.push(step('tidy', 'delete', role, home, ruling.why));
  }
  return planned;
}
