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
export const VAULT_GROUP = `${TWO}/resourceGroups/vaults`;
export const VAULTS = `${VAULT_GROUP}/providers/Microsoft.KeyVault/vaults`;
export const FIXED_GROUP = `${ONE}/resourceGroups/shared`;
/** Both clusters use it for their control planes. */
export const SHARED_IDENTITY = `${FIXED_GROUP}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/planes`;

const VM = 'Microsoft.Compute/virtualMachines';
const CLUSTER = 'Microsoft.ContainerService/managedClusters';
/** Two share a name, so that one can take an id that the other has left. The rest are for fleets. */
export const MACHINES = [
  `${VM}/a`,
  `${VM}/a`,
  'Microsoft.Compute/virtualMachineScaleSets/s',
  `${CLUSTER}/k1`,
  `${CLUSTER}/k2`,
  ...Array.from({ length: 22 }, (_, index) => `${VM}/fleet${index}`),
];
const fleet = (size: number) => Array.from({ length: size }, (_, index) => 5 + index);

export const ROLES = ['Reader', 'Storage Blob Data Reader'];
export const CONDITIONS = ["@Resource[name] StringEquals 'a'", "@Resource[name] StringEquals 'b'"];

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
  role: pick(...ROLES),
  target: pick('ownGroup', 'fixedGroup', 'fixedVault', 'vaultOfTier', 'vaultGroup'),
  condition: pick(undefined, undefined, undefined, ...CONDITIONS),
});
const rules = fc
  .array(rule, { minLength: 1, maxLength: 3 })
  .map((list) => list.map((each, index) => ({ ...each, name: `rule-${index}` })));
const which = fc.nat(5);
const CALLS = ['reads', 'lists', 'genericLists', 'assignmentLists', 'writes'] as const;

/** With only these, living resources must come right without a sweep. */
const ORDINARY = [
  /** From `web` to the other tier, and from any other to `web`. A machine that does not exist is made. */
  step(14, 'retag', { other: pick(undefined, undefined, 'db') }),
  step(4, 'move', { groupsAlong: pick(1, 2, 3) }),
  step(1, 'rebuild', {}),
  step(1, 'switchIdentity', {}),
  step(1, 'switchQuarantine', {}),
  step(2, 'delete', {}),
  step(1, 'grantAsSomeoneElse', { which, rival: fc.boolean() }),
  step(1, 'deleteAssignment', { which }),
  step(1, 'sweep', {}),
  /** As a caller of the HTTP route might: for the id that it has, and for those that it could have had. */
  step(1, 'askAboutEveryId', {}),
  step(2, 'crash', { afterCalls: fc.nat(8) }),
  step(2, 'outage', { of: pick(...CALLS), answer: pick('busy', 'throttled') }),
];
const SLIPS = [
  /** To one rule. */
  step(10, 'slip', {
    which,
    kind: pick(
      'tagTypo',
      'renamedTagTypo',
      'renamedAndMisaimed',
      'scopeCutShort',
      'conditionLost',
      'otherCondition',
      'otherRole',
      'otherTarget',
      'removed',
    ),
  }),
  step(2, 'undoEdit', {}),
  /** A write that changes nothing that a rule looks at. */
  step(3, 'touch', {}),
  /** Takes the tag from every machine, a few at a time. */
  step(4, 'rollingSlip', { wave: pick(1, 2, 8), pauseMs: pick(5000, 600_000), sweeps: fc.boolean() }),
  /** Until the history ends, Azure refuses every new assignment of one role. */
  step(3, 'refuse', { role: pick(...ROLES) }),
  step(2, 'apply', { approved: fc.boolean() }),
  step(5, 'sweep', {}),
];
const DISRUPTIVE = [
  step(3, 'editPolicy', { rules: fc.oneof({ weight: 5, arbitrary: rules }, pick([])) }),
  step(1, 'stripCondition', { which }),
  step(2, 'sweep', {}),
  step(2, 'outage', { of: pick(...CALLS), answer: pick('forbidden') }),
  step(2, 'outage', { of: pick('lists', 'lists', 'genericLists'), answer: pick('empty') }),
  step(1, 'outage', { of: pick('assignmentLists'), answer: pick('empty') }),
];

/** Each entry of a cast is the machines that one step acts on. The first entry's are there from the start. */
const FEW = pick([[0]], [[0]], [[0], [1]], [[2]], [[0], [2]], [[3], [4]], [[3], [4]], [[0], fleet(5)]);
const FLEETS = fc.oneof(
  {
    weight: 30,
    arbitrary: pick([fleet(2), [5]], [fleet(3), [5]], [fleet(4), fleet(2)], [fleet(4), [0]], [[3, 4], [3]]),
  },
  // On either side of the default `maxRevoke`.
  { weight: 1, arbitrary: pick([fleet(20), fleet(2)], [fleet(22), fleet(2)]) },
);

/** In `ordinary` histories nothing may need approval, `disruptive` ones have faults of every kind, and `slips` try the brake. */
function history(kind: 'ordinary' | 'disruptive' | 'slips') {
  const [ordinary, slips] = [kind === 'ordinary', kind === 'slips'];
  const unlessOrdinary = <T>(usual: T, ...others: T[]) => (ordinary ? pick(usual) : pick(usual, ...others));
  const anything = fc.oneof(...ORDINARY, ...(ordinary ? [] : DISRUPTIVE));
  const action = slips ? fc.oneof(...SLIPS, { weight: 9, arbitrary: anything }) : anything;
  return record({
    ordinary: pick(ordinary),
    /** Decides each call's delay and fate, each event's, and which process takes each pass. */
    seed: fc.noShrink(fc.noBias(fc.integer())),
    cast: slips ? FLEETS : FEW,
    /** Whether the first machines have held their grants for a while when the steps begin. */
    settled: slips ? pick(true) : fc.boolean(),
    processes: pick(1, 2, 3),
    pageSize: pick(1000, 1000, 2),
    failing: pick(0, 0, 0.2),
    eventsLost: unlessOrdinary(0, 0.3),
    listLagMs: unlessOrdinary(0, 0, 3000, 90_000),
    genericLagMs: unlessOrdinary(0, 0, 3000, 90_000),
    staleReadMs: unlessOrdinary(0, 0, 3000),
    maxRevoke: slips ? pick(1, 2, 3, 20) : unlessOrdinary(20, 20, 1),
    rules,
    steps: fc.array(
      record({
        /** A time, the end of all runs, or the next write or listing, which is then slow to land so that others can overtake it. */
        after: pick(
          'rest',
          'rest',
          'rest',
          'writes',
          'writes',
          'writes',
          'writes',
          'lists',
          100,
          2000,
          660_000,
          ...(slips ? [3_700_000] : []),
        ),
        together: fc.array(record({ who: fc.nat(1), action }), { minLength: 1, maxLength: 2 }),
      }),
      { minLength: 1, maxLength: slips ? 6 : 12, size: 'max' },
    ),
  });
}

export const histories = fc.oneof(history('ordinary'), history('disruptive'), history('slips'));

export type History = Of<typeof histories>;
export type Action = History['steps'][number]['together'][number]['action'];
export type Rule = Omit<History['rules'][number], 'tiers'> & { tiers: readonly string[] };
