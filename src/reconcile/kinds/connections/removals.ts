/** Describes, for the guard, each connection that would be taken from its cluster. Pure. */
import { keyOf } from '../../../azure/ids.ts';
import { isLiving, type Resource } from '../../../azure/resources.ts';
import { limitIn } from '../../mark.ts';
import type { Lead } from '../../observe/leads.ts';
import { homeOf, type Snapshot } from '../../observe/snapshot.ts';
import { TENANT } from '../../request.ts';
import type { Removal } from '../kind.ts';
import type { Current } from './current.ts';
import { desiredIn, serverUrl, type DesiredConnection } from './desired.ts';
import type { OurConnection } from './mark.ts';
import { sameUrl } from './settings.ts';

const couldTake = ({ name, cluster }: DesiredConnection, { endpoint }: OurConnection): boolean =>
  keyOf(name) === keyOf(endpoint.name ?? '') || sameUrl(serverUrl(cluster), endpoint.url);

const isSameServer = (cluster: Resource, { endpoint }: OurConnection): boolean =>
  sameUrl(serverUrl(cluster), endpoint.url);

/** Whether it is this round's to judge. Those of a subscription whose clusters no rule matches fall to the tenant's round. */
export function isConcerned(snapshot: Snapshot, { connections }: Current, ours: OurConnection): boolean {
  const { partition, places } = snapshot;
  const { cluster } = ours;
  const stray = partition.root === TENANT && !places.reachOf(homeOf(cluster)).types.includes(cluster.type);
  return (
    snapshot.concerns(cluster) ||
    (stray && snapshot.selects(cluster.id)) ||
    connections.some((each) => couldTake(each, ours))
  );
}

function leadOf(snapshot: Snapshot, project: string, ours: OurConnection): Lead {
  return {
    resource: ours.cluster,
    place: project,
    reachedBy: ({ serviceConnection }) => serviceConnection !== undefined,
    passesTo: (other) =>
      isSameServer(other, ours) || desiredIn(snapshot, [other]).connections.some((each) => couldTake(each, ours)),
  };
}

export function leads(snapshot: Snapshot, current: Current): Lead[] {
  const plain = ({ cluster }: OurConnection): boolean =>
    snapshot.concerns(cluster) && isLiving(snapshot.reading(cluster));
  return current.projects.flatMap(({ ours, spellings }) =>
    ours
      .filter((each) => !plain(each) && isConcerned(snapshot, current, each))
      .map((each) => leadOf(snapshot, spellings[0], each)),
  );
}

/** A cluster made again under the same id keeps its connection, and with it the pipelines' permissions. */
export function removalOf(snapshot: Snapshot, { unsure }: Current, project: string, ours: OurConnection): Removal {
  const { cluster, endpoint, createdAt, basis } = ours;
  const known = snapshot.concerns(cluster) && !unsure.has(cluster.key);
  const heir = snapshot.living.find((other) => snapshot.isMove(cluster, other) && isSameServer(other, ours));
  return {
    ...leadOf(snapshot, project, ours),
    heir,
    moved: heir !== undefined,
    label: `Service connection ${endpoint.name}`,
    createdAt,
    basis,
    limit: limitIn(ours),
    replacements: [],
    doubt: known ? undefined : 'it is not fully known which connections the cluster should have',
  };
}
