import { afterEach, beforeEach, expect } from 'vitest';
import type { AssignmentSpec } from '../../src/local/arm/world.ts';
import { GROUP, SUB, vm, type Tenant } from './tenant.ts';

/**
 * Holds every scenario to two promises: a second run writes nothing, and what is not ours is as it was.
 * Returns a way to make someone else's assignment, which is then watched too.
 */
export function checkAftermath({ sim, writes }: Tenant, runAgain: () => Promise<unknown>) {
  const watched = new Map<string, object>();
  function foreign(spec: AssignmentSpec) {
    const made = sim.assign({ createdOn: '2024-01-01', ...spec });
    watched.set(made.name, made);
    return { ...made, release: () => watched.delete(made.name) };
  }

  beforeEach(() => {
    watched.clear();
    const rivalMark = `rolecall:1 ${JSON.stringify({ owner: 'rival', resource: vm('long-gone'), rule: 'web' })}`;
    foreign({ scope: SUB, principalId: sim.addPrincipal('User'), role: 'Owner' });
    foreign({
      scope: SUB,
      principalId: '99999999-0000-4000-8000-000000000001',
      role: 'Reader',
      description: `orphan of ${GROUP}`,
    });
    foreign({
      scope: SUB,
      principalId: '99999999-0000-4000-8000-000000000002',
      role: 'Reader',
      description: rivalMark,
    });
  });

  afterEach(async () => {
    const before = sim.assignments();
    sim.clearRequests();
    await runAgain();
    expect(writes().filter(({ status }) => status < 300)).toEqual([]);
    expect(sim.assignments()).toEqual(before);
    expect(before.filter(({ name }) => watched.has(name))).toEqual(expect.arrayContaining([...watched.values()]));
  });
  return foreign;
}
