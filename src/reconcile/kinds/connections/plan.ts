/** The service connection planner. Pure. */
import { isHidden, stateOf, type EndpointSettings, type Project } from '../../../azure/endpoints.ts';
import { Fault } from '../../../azure/fault.ts';
import { ruleNamed } from '../../../policy/match.ts';
import { asNote, findingOf, type Finding } from '../../change.ts';
import { sameBasis } from '../../mark.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import type { Plan, Replacement, Step } from '../kind.ts';
import type { Current } from './current.ts';
import type { DesiredConnection } from './desired.ts';
import { changeOf, keyFor, notReady, type Detail } from './detail.ts';
import type { OurConnection } from './mark.ts';
import { otherOwners, otherOwnersIn } from './other-owners.ts';
import { isFor, pair } from './pairing.ts';
import type { ProjectListing } from './projects.ts';
import { isConcerned, removalOf } from './removals.ts';
import { differences, settingsOf } from './settings.ts';

/** Nothing at all means that the connection is as it should be. */
type Planned = (Step<Detail> | Finding)[];

/** A cluster that is being upgraded or scaled has long been ready. */
function clusterNotReady({ cluster: { id, cluster }, name }: DesiredConnection, exists: boolean): Finding | undefined {
  const { state = 'unknown', host } = cluster ?? {};
  if (host && (exists || !/^(creating|deleting|failed|canceled)$/i.test(state))) return undefined;
  const cause = host ? `its provisioning state is ${state}` : 'it has no API server address';
  const message = `Service connection ${name} is not written, as ${cause}.`;
  const finding = { resource: id, code: 'ClusterNotReady', message, remedy: 'Check that its provisioning succeeds.' };
  return /^creating$/i.test(state)
    ? { ...finding, level: 'waiting', wait: 'arrival' }
    : { ...finding, level: 'skipped' };
}

function unreadSecrets({ versions, dryRun }: Current, { secrets, cluster }: DesiredConnection): Finding[] {
  return Object.values(secrets).flatMap((url) => {
    const fault = versions.get(url);
    if (!(fault instanceof Fault)) return [];
    // A plan needs only Reader, and says what it could not see.
    if (dryRun && fault.status === 403)
      return asNote(findingOf(fault, cluster.id, `This plan cannot tell whether ${url} exists or has been rotated`));
    return findingOf(fault, cluster.id, `The secret ${url} could not be read`);
  });
}

function driftOf(
  { versions }: Current,
  desired: DesiredConnection,
  settings: EndpointSettings,
  ours: OurConnection,
): string[] {
  const differing = new Set(differences(ours.endpoint, settings));
  if (ours.context !== desired.context) differing.add('clusterContext');
  if (ours.rule !== desired.rule || ours.limit !== desired.limit || !sameBasis(ours.basis, desired.basis))
    differing.add('its mark');
  const rotated = Object.values(desired.secrets).filter((url, index) => {
    const current = versions.get(url);
    return Array.isArray(current) && !current.includes(ours.versions[index] ?? '');
  });
  return [
    ...(ours.cluster.key === desired.cluster.key ? [] : [`the cluster has moved from ${ours.cluster.id}`]),
    ...(stateOf(ours.endpoint) === 'failed' ? ['its set-up failed'] : []),
    ...(differing.size > 0 ? [`it differs in ${[...differing].join(', ')}`] : []),
    ...rotated.map((url) => `${url} has another version`),
  ];
}

function planDesired(
  snapshot: Snapshot,
  current: Current,
  project: Project,
  desired: DesiredConnection,
  ours?: OurConnection,
): Planned {
  const key = keyFor(project, desired.name);
  const begun = ours && current.unfinished.get(ours.endpoint.id);
  const unready = ours && (begun || stateOf(ours.endpoint) === 'pending') && notReady(desired, ours.endpoint);
  if (begun && (!unready || unready.level === 'failed'))
    return [
      { stage: 'prepare', key, change: begun, detail: { does: 'finish', endpoint: ours.endpoint } },
      ...(unready ? [unready] : []),
    ];
  if (unready) return [unready];
  const own = ours !== undefined && isFor(snapshot, desired, ours);
  const early = clusterNotReady(desired, own);
  if (early) return [early];
  const unread = unreadSecrets(current, desired);
  if (unread.some(({ level }) => level !== 'note')) return unread;

  const settings = settingsOf(desired, current.home);
  const detail = { does: 'save', project, desired, settings, ours } as const;
  const about = { resource: desired.cluster.id, scope: desired.project, rule: desired.rule };
  if (!ours || own) {
    const why = ours ? driftOf(current, desired, settings, ours).join('; ') : `rule ${desired.rule}`;
    const change = changeOf(ours ? 'update' : 'create', desired.name, { ...about, why });
    return why ? [...unread, { stage: 'grant', key, change, holder: desired.cluster, detail }] : unread;
  }

  // To point it at another cluster is to take it from the first, which needs the same evidence as deleting it.
  const blocks: Finding = {
    level: 'skipped',
    resource: desired.cluster.id,
    code: 'NameInUse',
    message: `Service connection ${desired.name} still belongs to ${ours.cluster.id}.`,
    remedy: 'A sweep hands it over once that cluster is known not to need it.',
  };
  const removal = {
    ...removalOf(snapshot, current, desired.project, ours),
    heir: desired.cluster,
    moved: false,
    blocks,
  };
  const change = changeOf('update', desired.name, {
    ...about,
    resource: ours.cluster.id,
    rule: ours.rule,
    why: `it passes to ${desired.cluster.id}`,
  });
  return [...unread, { stage: 'revoke', key, change, removal, detail }];
}

/** What the cluster's rule now desires instead, and does not have yet. */
function replacementsFor(
  { policy }: Snapshot,
  { cluster, rule }: OurConnection,
  { connections, unmade }: Current,
  inPlace: Set<DesiredConnection>,
  steps: Step<Detail>[],
): Replacement[] {
  // A rule that is no longer there may have been renamed.
  const name = ruleNamed(policy, rule)?.name;
  const related = (each: Current['unmade'][number]): boolean =>
    each.cluster.key === cluster.key && each.rule === (name ?? each.rule);
  const alike = { wider: false, guessed: name === undefined };
  const planned = connections
    .filter((each) => related(each) && !inPlace.has(each))
    .map((each) => ({
      label: `service connection ${each.name} in ${each.project}`,
      key: steps.find(
        ({ detail, change }) => detail.does === 'save' && detail.desired === each && change.action === 'create',
      )?.key,
      ...alike,
    }));
  return [
    ...planned,
    ...unmade.filter(related).map((each) => ({ label: `the service connection of rule ${each.rule}`, ...alike })),
  ];
}

function planSpare(snapshot: Snapshot, current: Current, listing: ProjectListing, ours: OurConnection): Planned {
  const {
    project,
    spellings: [scope],
  } = listing;
  const { cluster, endpoint, rule } = ours;
  if (!isConcerned(snapshot, current, ours)) return [];
  const removal = removalOf(snapshot, current, scope, ours);
  if (isHidden(endpoint)) {
    const message = `${removal.label} stays, as the caller is not shown all of it.`;
    const remedy = 'Make the caller an Administrator of the connection.';
    return [{ level: 'failed', resource: cluster.id, code: 'ConnectionHidden', message, remedy }];
  }
  const name = endpoint.name ?? endpoint.id;
  const change = changeOf('delete', name, { resource: cluster.id, scope, rule, why: '' });
  return [{ stage: 'revoke', key: keyFor(project, name), change, removal, detail: { does: 'delete', project, ours } }];
}

export function plan(snapshot: Snapshot, current: Current): Plan<Step<Detail>> {
  const { projects, unlisted } = current;
  const planned: Plan<Step<Detail>> = {
    steps: [],
    findings: [...current.findings, ...otherOwners(snapshot, current)],
    unchanged: [],
  };
  const add = (items: Planned): void => {
    for (const item of items) {
      if ('stage' in item) planned.steps.push(item);
      else planned.findings.push(item);
    }
  };
  const inPlace = new Set<DesiredConnection>();
  const pairings = projects.map((listing) => ({ listing, ...pair(snapshot, current, listing) }));
  for (const { listing, pairs, conflicts } of pairings) {
    add(conflicts);
    for (const { desired, ours } of pairs) {
      const items = planDesired(snapshot, current, listing.project, desired, ours);
      if (items.length === 0) planned.unchanged.push(desired.rule);
      if (ours && stateOf(ours.endpoint) === 'ready' && isFor(snapshot, desired, ours)) inPlace.add(desired);
      add(items);
    }
  }
  for (const { listing, spare } of pairings) for (const ours of spare) add(planSpare(snapshot, current, listing, ours));
  const steps = planned.steps.map((step) => {
    const { removal, detail } = step;
    if (!removal || detail.does === 'finish' || !detail.ours) return step;
    return {
      ...step,
      removal: { ...removal, replacements: replacementsFor(snapshot, detail.ours, current, inPlace, planned.steps) },
    };
  });

  const inUse = projects
    .filter(({ ours, endpoints }) => ours.length + otherOwnersIn(snapshot, endpoints).length > 0)
    .map(({ spellings: [url] }) => url);
  const named = current.connections.map(({ project }) => project);
  const exists: Plan['exists'] = (key, { scope }) => {
    const listing = projects.find(({ spellings }) => spellings.includes(scope));
    return listing?.ours.some(({ endpoint }) => keyFor(listing.project, endpoint.name ?? '') === key);
  };
  return { ...planned, steps, exists, remember: [...new Set([...inUse, ...named, ...unlisted])] };
}
