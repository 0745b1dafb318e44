/** What the assignment planners are given, as plain data. */
import { tripleFor } from '../../../../src/reconcile/kinds/assignments/current.ts';
import { desiredIn } from '../../../../src/reconcile/kinds/assignments/desired.ts';
import { classify } from '../../../../src/reconcile/kinds/assignments/ownership.ts';
import { nameDigest, writeMark } from '../../../../src/reconcile/mark.ts';
import { BASIS, grant, MINUTE, NOW, rule, snapshotOf, VAULT, vm } from '../../builder.ts';

const ROLES = [
  { guid: 'g-reader', name: 'Reader', services: ['vaults'] },
  { guid: 'g-writer', name: 'Writer', services: ['disks'] },
  { guid: 'g-officer', name: 'Officer', services: ['keys', 'vaults'] },
  { guid: 'g-any', name: 'Any', services: ['*'], privilege: '*' },
  { guid: 'g-viewer', name: 'Viewer', services: ['*'] },
  { guid: 'g-owner', name: 'Owner', privilege: '*' },
  { guid: 'g-custom', name: 'Custom', absent: true },
];

/** Someone else's assignment of Reader on VAULT to machine a. */
export function theirs(more = {}) {
  return { name: 'n1', scope: VAULT, principal: 'p-a', role: 'g-reader', createdAt: NOW - 60 * MINUTE, ...more };
}

/** The same, as `rule()` made it. */
export function ours({ mark, owner = 'platform', ...more } = {}) {
  const fields = { resource: vm().id, rule: 'web', ...BASIS, ...mark };
  return theirs({ description: writeMark(owner, { ...fields, peers: nameDigest('web'), ...mark }), ...more });
}

/** For `given`: rule web has only this grant. */
export const granting = (...args) => ({ rules: [rule('web', { grants: [grant(...args)] })] });

/** Machine a is listed, unless `seen` says otherwise. `lookups` replaces what was found of roles. */
export function given(all, { lookups = {}, current = {}, ...seen } = {}) {
  const snapshot = snapshotOf({ listed: [vm()], ...seen });
  const desired = desiredIn(snapshot);
  const known = ROLES.flatMap((role) => [role.guid, role.name.toLowerCase()].map((key) => [key, role]));
  const roles = new Map([...known, ...Object.entries(lookups)]);
  const assignments = all.map((each) => classify(snapshot.policy.owner, each));
  const triples = desired.grants.map((each) => tripleFor(each, roles));
  const undesired = assignments.filter(({ whose, triple }) => whose === 'ours' && !triples.includes(triple));
  const byTriple = new Map(assignments.map((each) => [each.triple, each]));
  const rest = {
    covers: () => true,
    isOthers: () => false,
    missingTargets: new Map(),
    used: new Map(),
    findings: [],
    approved: false,
  };
  return [snapshot, { desired, roles, assignments: byTriple, undesired, ...rest, ...current }];
}
