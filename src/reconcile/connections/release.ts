/** Decides whether a cluster may lose a connection that it no longer wants. Pure. */
import { isHidden } from '../../azure/endpoints.ts';
import { judge, type Ruling } from '../evidence.ts';
import type { View } from '../kind.ts';
import type { Held } from './mark.ts';
import { shelvesAround, type Observed } from './read.ts';

export function release(view: View, { clusters, unsure }: Observed, { cluster, endpoint, createdAt }: Held): Ruling {
  const label = `Service connection ${endpoint.name}`;
  if (isHidden(endpoint)) {
    const message = `${label} stays, as the caller is not shown all of it.`;
    const remedy = 'Make the caller an Administrator of the connection.';
    return { keep: [{ level: 'failed', resource: cluster.id, code: 'ConnectionHidden', message, remedy }] };
  }
  if (view.input.intent === 'destroy') return { why: 'everything of this owner is being removed' };
  if (unsure.has(cluster.key)) return { keep: [] };

  // A cluster made again under the same id keeps its connection, and with it the pipelines' permissions.
  const ruling = judge({ ...view, estate: clusters }, { label, resource: cluster, createdAt, belongsTo: () => true });
  if ('keep' in ruling || !ruling.evidence) return ruling;
  // The confirming read is compared with the round's own sighting, so that must be the one that was judged.
  const { inventory, places } = view.estate;
  if (inventory.find(cluster) && !inventory.agrees(cluster, clusters.inventory.find(cluster))) return { keep: [] };
  if (ruling.evidence === 'unwanted') return ruling;

  // It may have moved to somewhere that could not be listed.
  const failures = shelvesAround(view, []).flatMap((shelf) => clusters.listingFailure(shelf) ?? []);
  return failures.length > 0 || places.findings.some(({ level }) => level !== 'note') ? { keep: failures } : ruling;
}
