/** Policies, resources and snapshots as plain data. Unless told otherwise: a sweep of SUB, in which every read worked. */
import { expect } from 'vitest';
import { Fault } from '../../src/azure/fault.ts';
import { parseResourceId } from '../../src/azure/ids.ts';
import { principalsOf } from '../../src/azure/resources.ts';
import { groupBy } from '../../src/group-by.ts';
import { basisOf } from '../../src/reconcile/mark.ts';
import { Places } from '../../src/reconcile/observe/places.ts';
import { homeOf, listingKey, Snapshot } from '../../src/reconcile/observe/snapshot.ts';

export const NOW = Date.parse('2027-01-01T12:00Z');
export const MINUTE = 60_000;

const subscription = (digit) => `/subscriptions/${'00000000-0000-4000-8000-000000000000'.replaceAll('0', digit)}`;
/** The first two are in `scopes`. */
export const [SUB, SUB2, BEYOND] = ['1', '2', '3'].map(subscription);
export const MG = '/providers/microsoft.management/managementgroups/corp';
export const GROUP = `${SUB}/resourceGroups/app`;
export const vault = (name, group = GROUP) => `${group}/providers/Microsoft.KeyVault/vaults/${name}`;
export const VAULT = vault('kv');

export const DENIED = new Fault('AuthorizationFailed', 'No access.', 403);
export const DOWN = new Fault('InternalServerError', 'Try later.', 500);

export const saying = (text) => expect.stringContaining(text);

/** Matches a finding whose message and remedy hold these texts. */
export function finding(level, code, text, remedy, more = {}) {
  return { level, code, message: saying(text), ...(remedy && { remedy: saying(remedy) }), ...more };
}

function resource(armType, name, { tags = { role: 'web' }, group = GROUP, ...rest }) {
  const id = parseResourceId(`${group}/providers/Microsoft.${armType}/${name}`);
  const principals = { own: `p-${name}` };
  return { ...id, tags: new Map(Object.entries(tags)), principals, attached: [], awaitsIdentity: false, ...rest };
}

export const vm = (name = 'a', more = {}) => resource('Compute/virtualMachines', name, more);
export const identity = (name = 'u', more = {}) => resource('ManagedIdentity/userAssignedIdentities', name, more);
export const server = (name = 's', more = {}) => resource('Sql/servers', name, more);
export const cluster = (name = 'k', more = {}) =>
  resource('ContainerService/managedClusters', name, {
    principals: { controlPlane: `c-${name}`, kubelet: `p-${name}` },
    cluster: { state: 'Succeeded', host: `${name}.example` },
    ...more,
  });

const TYPES = ['virtualMachine', 'userAssignedIdentity', 'managedCluster', 'sqlServer'];

export const grant = (role = 'Reader', scope = VAULT, more = {}) => ({
  role,
  scope,
  identity: 'own',
  privileged: false,
  ...more,
});

/** It matches what has the tag `role: web`. */
export function rule(name = 'web', { role = 'web', types = TYPES.slice(0, 2), where = [SUB, SUB2], ...rest } = {}) {
  return { name, match: { in: where, types, tags: [['role', [role]]], except: [] }, grants: [grant()], ...rest };
}

export const BASIS = basisOf(rule(), vm());

export function policyOf(more = {}) {
  const head = { owner: 'platform', mode: 'enforce', maxRevoke: 20, hash: 'p1' };
  return { ...head, scopes: [SUB, SUB2], exclude: [], roles: [], rules: [rule()], ...more };
}

/** For `snapshotOf`: `scopes` also names a management group, which could not be read. */
export const UNREAD_GROUP = { scopes: [SUB, SUB2, MG], unreadGroups: [MG] };

/**
 * `listed` is what providers list, and `searched` what the searches for a holder find. `read` pairs resources with
 * their direct reads, and brings them into the round. A `listing` or `search` is a fault, or `null` if never made.
 */
export function snapshotOf({
  listed = [],
  searched = listed,
  read = [],
  listing,
  search,
  followed = true,
  outside = [],
  partition = { root: SUB },
  hierarchy = {},
  unreadGroups = [],
  ...policy
} = {}) {
  const byArea = (resources, fault, make) =>
    new Map(
      (fault === null ? [] : [SUB, SUB2]).flatMap((root) =>
        TYPES.map((type) => {
          const here = resources.filter((each) => homeOf(each) === root && each.type === type);
          return [listingKey(root, type), { ...make(here), fault }];
        }),
      ),
    );
  const byPrincipal = (resources) => {
    const pairs = resources.flatMap((each) => principalsOf(each).map((principal) => ({ principal, each })));
    const groups = groupBy(pairs, ({ principal }) => principal);
    return new Map(Array.from(groups, ([principal, some]) => [principal, some.map(({ each }) => each)]));
  };
  const readings = {
    direct: new Map(read.map(([id, reading = id]) => [id.key, reading])),
    included: new Map(read.map(([id]) => [id.key, id])),
    listings: byArea(listed, listing, (here) => ({ resources: new Map(here.map((each) => [each.key, each])) })),
    searches: byArea(searched, search, (here) => ({ resources: here, byPrincipal: byPrincipal(here) })),
    outside,
    followed: { has: () => followed },
  };
  const groups = new Map(Object.entries(hierarchy).map(([group, below]) => [group, new Set(below)]));
  const findings = unreadGroups.map((group) => ({ level: 'failed', resource: group, code: DENIED.code, message: '' }));
  return new Snapshot(new Places(policyOf(policy), groups, findings), partition, readings, NOW);
}

/** Of Reader on VAULT, made an hour ago for this resource while it matched `rule()`. */
export function removalOf(holder = vm(), more = {}) {
  return {
    label: 'Reader on kv',
    resource: holder,
    principal: holder.principals.own ?? holder.principals.kubelet,
    place: SUB,
    reachedBy: () => true,
    target: VAULT,
    createdAt: NOW - 60 * MINUTE,
    basis: BASIS,
    replacements: [],
    ...more,
  };
}

export function changeOf(resource, more = {}) {
  return { kind: 'assignment', action: 'delete', resource, what: 'Reader', scope: VAULT, why: '', ...more };
}

export function mandate(more = {}) {
  const no = () => false;
  return { approves: no, clears: no, actsOnPolicy: true, made: new Set(), selects: () => true, ...more };
}

export const keys = (count, from = 0) => Array.from({ length: count }, (_, index) => `m${from + index}`);

/** The machines from `m${from}` on lose under rule web, by an edit of the policy. */
export function losses(count, { from = 0, ...more } = {}) {
  const named = keys(Math.min(count, 200), from);
  const allowance = { limit: 20, own: false };
  const about = { rule: 'web', cause: 'policy', places: [SUB], changes: [], total: 0 };
  return { ...about, ...allowance, keys: named, resources: count, ...more };
}

export const count = (rule, more = {}) => ({
  rule,
  present: true,
  holders: 100,
  unmatched: 0,
  unread: 0,
  recent: [],
  losing: [],
  peers: [],
  ...more,
});
export const census = (...rules) => ({ rules, blind: [] });

/** On `losses(count)`. */
export function holdOf(count, more = {}) {
  const { rule, cause, keys, resources, places } = losses(count);
  return { rule, cause, keys, resources, places, reason: 'it was too many', since: 0, policy: 'p1', ...more };
}
