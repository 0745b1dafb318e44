/** Pairs what the policy wants in a project with what is there. Pure. */
import { isHidden } from '../../azure/endpoints.ts';
import { keyOf } from '../../azure/ids.ts';
import { placeholdersIn, tagKeyOf } from '../../policy/placeholders.ts';
import type { Finding } from '../change.ts';
import { groupBy } from '../group-by.ts';
import { conflict, takenByOthers } from './detail.ts';
import type { Held } from './mark.ts';
import type { Listed } from './projects.ts';
import type { Observed } from './read.ts';
import { sameUrl } from './settings.ts';
import { serverUrl, type Want } from './wants.ts';

export interface Pairing {
  pairs: { want: Want; held?: Held }[];
  conflicts: Finding[];
  /** Ours, and wanted by nobody. */
  spare: Held[];
}

const DISTINCT_NAMES = 'Give each cluster and rule a `name` of its own, as in aks-${resourceGroup}-${name}.';

/** Whether it was made for this very cluster, here or before a move. */
export function isFor({ clusters }: Observed, { cluster }: Want, held: Held): boolean {
  if (held.cluster.key === cluster.key) return true;
  return clusters.inventory.find(held.cluster) === 'gone' && sameUrl(held.endpoint.url, serverUrl(cluster));
}

function essenceOf({ cluster, connection: { auth, acceptUntrustedCerts }, secrets, context }: Want): string {
  return JSON.stringify([
    cluster.key,
    acceptUntrustedCerts,
    auth.type === 'azureSubscription' && auth,
    secrets,
    context,
  ]);
}

/** A connection keeps its pipelines' permissions when renamed, so a tag must not be able to turn one into another. */
const mayRename = ({ connection }: Want): boolean => !placeholdersIn(connection.name).some(tagKeyOf);

export function pair(observed: Observed, { spellings, endpoints, held }: Listed): Pairing {
  const wants = observed.wants.filter(({ project }) => spellings.includes(project));
  const byName = groupBy(wants, ({ name }) => keyOf(name));
  const live = new Map(endpoints.map((endpoint) => [keyOf(endpoint.name ?? ''), endpoint]));
  const ours = new Map(held.map((each) => [each.endpoint, each]));
  const spare = new Set(held.filter(({ endpoint }) => !byName.has(keyOf(endpoint.name ?? ''))));
  const pairs: Pairing['pairs'] = [];
  const conflicts: Finding[] = [];

  for (const [name, rivals] of byName) {
    const endpoint = live.get(name);
    const named = endpoint && ours.get(endpoint);
    // The cluster that has the connection keeps it, so that a newcomer cannot stop its secrets from rotating.
    const incumbents = rivals.filter((want) => named && isFor(observed, want, named));
    const contenders = incumbents.length > 0 ? incumbents : rivals;
    const agreed = new Set(contenders.map(essenceOf)).size === 1;
    const want = agreed ? contenders[0] : undefined;
    for (const loser of agreed ? rivals.filter((rival) => !contenders.includes(rival)) : rivals) {
      const other = contenders.find((rival) => essenceOf(rival) !== essenceOf(loser));
      conflicts.push(
        conflict(loser, `rule ${other?.rule} wants another of that name for ${other?.cluster.id}`, DISTINCT_NAMES),
      );
    }
    const renamed = (rival: Want): Held | undefined =>
      [...spare].find((each) => each.rule === rival.rule && isFor(observed, rival, each) && mayRename(rival));
    // One that cannot take its new name yet must not be deleted under its old one.
    const [former] = named ? [] : rivals.flatMap(renamed).filter((each) => each && spare.delete(each));
    if (!want) continue;
    const own = named ?? former;
    if (endpoint && !named) conflicts.push(takenByOthers(want));
    else if (own && isHidden(own.endpoint))
      conflicts.push(
        conflict(want, 'the caller is not shown all of it', 'Make the caller an Administrator of the connection.'),
      );
    else pairs.push({ want, held: own });
  }
  return { pairs, conflicts, spare: [...spare] };
}
