import { beforeEach, describe, expect, test } from 'vitest';
import { newestVersion } from '../../src/azure/api-versions.ts';
import type { Arm } from '../../src/azure/arm.ts';
import { discover, listGeneric, listResources } from '../../src/azure/discovery.ts';
import { parseResourceId, tryResourceId, tryScope } from '../../src/azure/ids.ts';
import { readResource, readTarget } from '../../src/azure/resources.ts';
import { findRole } from '../../src/azure/roles.ts';
import { KNOWN_TYPES } from '../../src/azure/types.ts';
import { errorsOf, load, policy } from '../policy/policies.ts';
import { GROUP, SUB, vault, vm } from '../rigs/tenant.ts';
import { useArm } from './rig.ts';

const { sim, newArm } = useArm();
const GUID = SUB.split('/')[2]!;
const at = (path: string) => `${GROUP}/providers/${path}`;
const SITE = at('Microsoft.Web/sites/shop');
const SLOT = `${SITE}/slots/staging`;
const WIDGET = at('Contoso.Things/widgets/w');
const IDENTITY = at('Microsoft.ManagedIdentity/userAssignedIdentities/shared');
const SLOTS = 'microsoft.web/sites/slots';

let arm: Arm;
beforeEach(() => {
  arm = newArm();
});

const read = (id: string) => readResource(arm, parseResourceId(id));
const owners = ({ entries }: any) => Object.fromEntries(entries.map((row: any) => [row.name, row.principals.own]));

describe('ids and types', () => {
  test.each([
    [vm('a').toUpperCase(), 'virtualMachine', 'A'],
    [SITE, 'microsoft.web/sites', 'shop'],
    [SLOT, SLOTS, 'staging'],
    [`${vm('a')}/extensions/agent`, 'microsoft.compute/virtualmachines/extensions', 'agent'],
    [`${SLOT}/providers/Microsoft.Authorization/locks/keep`, 'microsoft.authorization/locks', 'keep'],
    [at('Microsoft.Web/sites/providers/slots/b'), SLOTS, 'b'],
  ])('%s is a %s', (id, type, name) => expect(tryResourceId(id)).toMatchObject({ type, name }));

  test.each([
    `C:/Program Files/Git${SITE}`,
    `D:\\msys64${SUB.replaceAll('/', '\\')}`,
    'C:/Program Files/Git/providers/Microsoft.Management/managementGroups/corp',
  ])('%s is blamed on Git Bash', (id) => expect(tryScope(id)).toMatch(/Git Bash.*MSYS_NO_PATHCONV=1/));

  const matching = (types: unknown) => policy({ match: { in: '/subscriptions/*', types } });

  test('a policy means the same by either spelling of a type', () => {
    const spelled = load(matching(['MICROSOFT.COMPUTE/virtualmachines', 'virtualMachine', 'Contoso.Things/Widgets']));
    expect(spelled.rules[0]!.match.types).toEqual(['virtualMachine', 'contoso.things/widgets']);
    expect(spelled.hash).toBe(load(matching(['virtualMachine', 'contoso.things/widgets'])).hash);
  });

  test.each([
    ['virtualMachines', 'Did you mean "virtualMachine"?'],
    ['Microsoft.Web/site', 'Did you mean "Microsoft.Web/sites"?'],
    ['Microsoft.Web/sites/', 'Did you mean "Microsoft.Web/sites"?'],
    ['webApp', 'Use an ARM type such as'],
  ])('the type %s is refused', (type, remedy) => {
    expect(errorsOf(matching(type))).toEqual([expect.stringContaining(remedy)]);
  });

  test.each([
    [['2026-03-01-Preview', '2015-08-01', '2024-11-01'], '2024-11-01'],
    [['2023-01-01-preview', '2024-01-01-preview'], '2024-01-01-preview'],
    [[], undefined],
  ])('of %j, %s is used', (versions, used) => expect(newestVersion(versions)).toBe(used));
});

describe('a direct read', () => {
  test('of a type that is not in the table asks for its version once', async () => {
    const { principalId } = sim.put(WIDGET, { identity: true });
    expect(await Promise.all([read(WIDGET), read(`${WIDGET}2`)])).toMatchObject([
      { principals: { own: principalId } },
      'gone',
    ]);
    await read(WIDGET);
    expect(sim.requests.filter(({ path }) => path.endsWith('/providers/contoso.things'))).toHaveLength(1);
  });

  test('finds the version with rights on one group alone', async () => {
    const { principalId } = sim.put(WIDGET, { identity: true });
    sim.assign({ principalId: sim.restrict(), role: 'Reader', scope: GROUP });
    expect(await read(WIDGET)).toMatchObject({ principals: { own: principalId } });
  });

  test('never takes a failed look-up for a deletion, and looks up again', async () => {
    sim.put(WIDGET, { identity: true });
    const mend = sim.fault({ path: /contoso\.things$/, status: 404, code: 'NotFound' });
    expect(await read(WIDGET)).toMatchObject({ code: 'NoApiVersion' });
    mend();
    expect(await read(WIDGET)).toMatchObject({ name: 'w' });
    expect(await read(at('No.Such/things/x'))).toMatchObject({ code: 'UnknownResourceType' });
  });

  test('shows attached identities', async () => {
    const { principalId } = sim.put(IDENTITY);
    sim.put(SITE, { userAssigned: [IDENTITY] });
    expect(await read(SITE)).toMatchObject({ attached: [{ id: IDENTITY, principal: principalId }] });
  });

  test.each([
    [SUB, undefined],
    [GROUP, undefined],
    [`${GROUP}x`, 'ResourceGroupNotFound'],
    [vault('there'), undefined],
    [`${vault('there')}/secrets/later`, undefined],
    [`${vault('missing')}/secrets/s`, 'ResourceNotFound'],
    [at('No.Such/things/x'), undefined],
    [`${GROUP}x/providers/No.Such/things/x`, 'ResourceGroupNotFound'],
  ])('of the target %s gives %s', async (scope, code) => {
    sim.put(vault('there'));
    expect((await readTarget(arm, scope))?.code).toBe(code);
  });
});

test('a role whose name ends in a space is found by the name that people see', async () => {
  const { guid } = sim.defineRole({ name: 'Padded role ', assignableScopes: [SUB] });
  expect(await findRole(arm, SUB, 'padded role')).toMatchObject({ guid, name: 'Padded role' });
});

describe('listings', () => {
  test("a slot is discovered with its own principal, though listed with its parent's", async () => {
    const [site, slot] = [SITE, SLOT].map((id) => sim.put(id).principalId);
    expect(owners(await listGeneric(arm, GUID, [], SLOTS))).toEqual({ staging: site });
    expect(owners(await discover(arm, GUID, [], [SLOTS]))).toEqual({ staging: slot });
    expect(owners(await listResources(arm, GUID, [], SLOTS))).toEqual({ staging: slot });
  });

  test('requests do not grow with the types', async () => {
    const ids = [vm('a'), SITE, WIDGET, IDENTITY, at('Microsoft.Synapse/workspaces/s')];
    const made = ids.map((id) => [id.split('/').at(-1), sim.put(id, { identity: id !== IDENTITY }).principalId]);
    sim.put(vault('unnamed'));
    const found = await discover(arm, GUID, [], [...KNOWN_TYPES, 'contoso.things/widgets']);
    expect([owners(found), found.fault]).toEqual([Object.fromEntries(made), undefined]);
    expect(sim.counts.total).toBe(5);
  });

  test('one or two types are spared the lag of the generic listing', async () => {
    sim.options.genericLagMs = 60_000;
    sim.put(SITE);
    expect((await listGeneric(arm, GUID, [])).entries).toEqual([]);
    expect((await discover(arm, GUID, [], ['virtualMachine', 'microsoft.web/sites'])).entries).toHaveLength(1);
  });

  test('with rights on some groups, the others are named as failed', async () => {
    const other = sim.addGroup(`${GROUP}x`);
    sim.put(SITE);
    sim.assign({ principalId: sim.restrict(), role: 'Reader', scope: GROUP });
    const { entries, failedGroups } = await discover(arm, GUID, [GROUP, other], KNOWN_TYPES);
    expect([entries.map(({ id }) => id), [...failedGroups!.keys()]]).toEqual([[SITE], [other]]);
  });
});
