/** What can happen in a tenant, as plain data that fast-check can shrink. Few names, so that things collide. */
import fc from 'fast-check';

export const SUBSCRIPTIONS = [
  '/subscriptions/11111111-2222-4333-8444-555555555555',
  '/subscriptions/22222222-2222-4333-8444-555555555555',
];
const [ONE, TWO] = SUBSCRIPTIONS;
export const GROUPS = [
  `${ONE}/resourceGroups/web-a`,
  `${ONE}/resourceGroups/Web-B`,
  `${TWO}/resourceGroups/web-c`,
  `${TWO}/resourceGroups/other`,
];
export const VAULTS = `${TWO}/resourceGroups/vaults/providers/Microsoft.KeyVault/vaults`;
export const FIXED_GROUP = `${ONE}/resourceGroups/shared`;
/** Both clusters use it for their control planes. */
export const SHARED_IDENTITY = `${FIXED_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/planes`;

const VM = 'Microsoft.Compute/virtualMachines';
const CLUSTER = 'Microsoft.ContainerService/managedClusters';
/** Two share a name, so that one can take an id that the other has left. The last five come and go together. */
export const MACHINES = [
  `${VM}/a`,
  `${VM}/a`,
  'Microsoft.Compute/virtualMachineScaleSets/s',
  `${CLUSTER}/k1`,
  `${CLUSTER}/k2`,
  ...[1, 2, 3, 4, 5].map((number) => `${VM}/fleet${number}`),
];

type Of<A> = A extends fc.Arbitrary<infer T> ? T : never;
const record = <T>(model: { [K in keyof T]: fc.Arbitrary<T[K]> }) => fc.record(model, { noNullPrototype: true });
const pick = <const T>(...values: T[]) => fc.constantFrom(...values);
const step = <const K extends string, T>(weight: number, does: K, model: { [F in keyof T]: fc.Arbitrary<T[F]> }) => ({
  weight,
  arbitrary: record(model).map((fields) => ({ does, ...fields })),
});

const rule = record({
  where: pick('anywhere', 'anywhere', 'webGroups', 'firstSubscription'),
  tiers: pick(['web'], ['web'], ['web'], ['db'], ['web', 'db']),
  role: pick('Reader', 'Storage Blob Data Reader'),
  target: pick('ownGroup', 'fixedGroup', 'fixedVault', 'vaultOfTier'),
  condition: pick(
    undefined,
    undefined,
    undefined,
    "@Resource[name] StringEquals 'a'",
    "@Resource[name] StringEquals 'b'",
  ),
});
const rules = fc.array(rule, { minLength: 1, maxLength: 3 });
const which = fc.nat(5);

/** With only these, living resources must come right without a sweep. */
const ORDINARY = [
  /** From `web` to the other tier, and from any other to `web`. A machine that does not exist is made. */
  step(14, 'retag', { other: pick(undefined, undefined, 'db') }),
  step(4, 'move', { groupsAlong: pick(1, 2, 3) }),
  step(1, 'rebuild', {}),
  step(1, 'switchIdentity', {}),
  step(2, 'delete', {}),
  step(1, 'grantAsSomeoneElse', { which, rival: fc.boolean() }),
  step(1, 'deleteAssignment', { which }),
  step(1, 'sweep', {}),
  /** As a caller of the HTTP route might: for the id that it has, and for those that it could have had. */
  step(1, 'askAboutEveryId', {}),
  step(2, 'crash', { afterCalls: fc.nat(8) }),
  step(2, 'outage', { of: pick('reads', 'lists', 'assignmentLists', 'writes'), answer: pick('busy', 'throttled') }),
];
const DISRUPTIVE = [
  step(3, 'editPolicy', { rules: fc.oneof({ weight: 5, arbitrary: rules }, pick([])) }),
  step(1, 'stripCondition', { which }),
  step(2, 'sweep', {}),
  step(2, 'outage', { of: pick('reads', 'lists', 'assignmentLists', 'writes'), answer: pick('forbidden') }),
  step(2, 'outage', { of: pick('lists'), answer: pick('empty') }),
];

function history(ordinary: boolean) {
  const unlessOrdinary = <T>(usual: T, ...others: T[]) => (ordinary ? pick(usual) : pick(usual, ...others));
  const action = fc.oneof(...ORDINARY, ...(ordinary ? [] : DISRUPTIVE));
  return record({
    ordinary: pick(ordinary),
    /** Decides each call's delay and fate, each event's, and which process takes each pass. */
    seed: fc.noShrink(fc.noBias(fc.integer())),
    /** Each entry is the machines that one step acts on. */
    cast: pick([[0]], [[0]], [[0], [1]], [[2]], [[0], [2]], [[3], [4]], [[3], [4]], [[0], [5, 6, 7, 8, 9]]),
    /** Whether the first machines have held their grants for a while when the steps begin. */
    settled: fc.boolean(),
    processes: pick(1, 2, 3),
    pageSize: pick(1000, 1000, 2),
    failing: pick(0, 0, 0.2),
    eventsLost: unlessOrdinary(0, 0.3),
    listLagMs: unlessOrdinary(0, 0, 3000, 90_000),
    staleReadMs: unlessOrdinary(0, 0, 3000),
    maxRevoke: unlessOrdinary(20, 20, 1),
    rules,
    steps: fc.array(
      record({
        /** A time, the end of all runs, or the next write or listing, which is then slow to land so that others can overtake it. */
        after: pick('rest', 'rest', 'rest', 'writes', 'writes', 'writes', 'writes', 'lists', 100, 2000, 660_000),
        together: fc.array(record({ who: fc.nat(1), action }), { minLength: 1, maxLength: 2 }),
      }),
      { minLength: 1, maxLength: 16, size: 'max' },
    ),
  });
}

export const histories = fc.oneof(history(true), history(false));

export type History = Of<typeof histories>;
export type Action = History['steps'][number]['together'][number]['action'];
export type Rule = Of<typeof rule>;
