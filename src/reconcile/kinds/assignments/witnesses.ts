/** A listing can come back empty, and must not end a hold. So a few of the assignments that it held are read directly. */
import { readAssignment } from '../../../azure/assignments.ts';
import { Fault } from '../../../azure/fault.ts';
import { keyOf, rootOf } from '../../../azure/ids.ts';
import type { Finding } from '../../change.ts';
import type { Context } from '../../context.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import { namesFor, tripleOf } from './ownership.ts';

/** A blind spot for each that is there, though its triple is not `listed`. */
export async function unlistedWitnesses(
  { arm, policy, input }: Context,
  { readings }: Snapshot,
  listed: ReadonlyMap<string, unknown>,
): Promise<Finding[]> {
  const reads = (input.state.witnesses ?? []).map(
    async ({ resource, scope, principal, roleId: role }): Promise<Finding[]> => {
      if (!principal || !role || !readings.included.has(keyOf(resource))) return [];
      if (listed.has(tripleOf({ scope, principal, role }))) return [];
      const [name = ''] = namesFor(policy.owner, { scope, principal, role });
      const found = await readAssignment(arm, { scope, name });
      if (found === 'gone' || found instanceof Fault) return [];
      return [
        { level: 'failed', resource: rootOf(scope), code: 'BadListing', message: `Its listing left out ${name}.` },
      ];
    },
  );
  return (await Promise.all(reads)).flat();
}
