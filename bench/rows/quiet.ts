/** Sweeps of an estate in which there is nothing to do. */
import { AZURE, sweepLimit } from '../limits.ts';
import { inSeconds, toEnd, withNotes } from '../measure.ts';
import { sized } from '../options.ts';
import { capzWith, openTofuWith, rowOf, type Peer } from '../peers/peers.ts';
import type { Row, Target } from '../row.ts';
import { onLocalApp, timeSweep } from '../subjects/app.ts';
import { cli } from '../subjects/process.ts';
import { atMost, timesRow, underMb, underSeconds } from '../targets.ts';
import type { Tenant } from '../tenant.ts';

const PER_SUBSCRIPTION = 500;

export const layoutOf = (machines: number): number[] =>
  Array(Math.ceil(machines / PER_SUBSCRIPTION)).fill(Math.min(machines, PER_SUBSCRIPTION));

export function describeLayout(layout: number[]) {
  const machines = layout.reduce((sum, count) => sum + count).toLocaleString('en');
  return `${machines} machines${layout.length > 1 ? ` in ${layout.length} subscriptions` : ''}`;
}

const workOf = (layout: number[]) => ({ work: `Nothing to do, ${describeLayout(layout)}`, limit: sweepLimit(layout) });

/** The simulator shares the machine, and at these sizes it takes a good part of the time. */
async function withSimulatorTime(measure: () => Promise<object>) {
  const before = process.cpuUsage();
  const measured = await measure();
  const { user, system } = process.cpuUsage(before);
  return withNotes(measured, `simulator's CPU ${inSeconds((user + system) / 1e6)}`);
}

const SWEEPERS = {
  cli: { by: 'CLI', sweep: (tenant: Tenant) => toEnd(tenant, () => cli(tenant, ['apply', '--yes'])) },
  app: { by: 'App', sweep: (tenant: Tenant) => onLocalApp(tenant, (app) => timeSweep(tenant, app)) },
};

const byRolecall = (group: string, layout: number[], targetsOf: (subject: string) => Target[]): Row[] =>
  Object.entries(SWEEPERS).map(([subject, { by, sweep }]) => ({
    name: `${group}/${subject}`,
    by,
    ...workOf(layout),
    targets: [...targetsOf(subject), atMost(0, 'writes')],
    run(tenant) {
      tenant.serve(tenant.addEstate(layout));
      return withSimulatorTime(() => sweep(tenant));
    },
  }));

const SMALL = [sized(200)];

const byPeer = (peer: Peer): Row => ({
  ...rowOf('quiet-200', peer),
  ...workOf(SMALL),
  async run(tenant) {
    const apply = await peer.prepare(tenant, tenant.addEstate(SMALL));
    // It must make the assignments itself to know them as its own. That part is not timed.
    Object.assign(tenant.sim.options, { readMs: 0, writeMs: 0, throttle: 'none' });
    await apply(tenant.wanted.size);
    Object.assign(tenant.sim.options, AZURE);
    return toEnd(tenant, () => apply(peer.workers));
  },
});

export const quietRows: Row[] = [
  ...[openTofuWith(10), capzWith(10)].map(byPeer),
  ...byRolecall('quiet-200', SMALL, () => [atMost(15, 'requests')]),
  ...byRolecall('quiet-2k', [sized(2000), 0], () => [atMost(20, 'requests')]),
  ...byRolecall('quiet-10k', layoutOf(sized(10_000)), () => [underSeconds(5), underMb(300)]),
  ...byRolecall('quiet-100k', layoutOf(sized(100_000)), (subject) => [
    timesRow(12, `quiet-10k/${subject}`, 'seconds'),
    underMb(2048),
    ...(subject === 'app' ? [timesRow(1.1, 'quiet-10k/app', 'payloadBytes')] : []),
  ]),
];
