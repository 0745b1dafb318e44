/** The service connection planner. Pure. */
import { stateOf, type EndpointSettings, type Project } from '../../azure/endpoints.ts';
import { Fault } from '../../azure/fault.ts';
import { asNote, findingOf, type Change, type Finding, type Plan, type Step } from '../change.ts';
import type { View } from '../kind.ts';
import { changeOf, notReady, unfinished, type Detail } from './detail.ts';
import type { Held } from './mark.ts';
import { isFor, pair } from './pairing.ts';
import type { Observed } from './read.ts';
import { release } from './release.ts';
import { differences, settingsOf } from './settings.ts';
import type { Want } from './wants.ts';

/** Nothing at all means that the connection is as it should be. */
type Planned = (Step<Detail> | Finding)[];

/** A cluster that is being upgraded or scaled has long been ready. */
function clusterNotReady({ cluster: { id, cluster }, name }: Want, exists: boolean): Finding | undefined {
  const { state = 'unknown', host } = cluster ?? {};
  if (host && (exists || !/^(creating|deleting|failed|canceled)$/i.test(state))) return undefined;
  const cause = host ? `its provisioning state is ${state}` : 'it has no API server address';
  const message = `Service connection ${name} is not written, as ${cause}.`;
  const finding = { resource: id, code: 'ClusterNotReady', message, remedy: 'Check that its provisioning succeeds.' };
  return /^creating$/i.test(state)
    ? { ...finding, level: 'waiting', wait: 'arrival' }
    : { ...finding, level: 'skipped' };
}

function unreadSecrets({ input }: View, { versions }: Observed, { secrets, cluster }: Want): Finding[] {
  return Object.values(secrets).flatMap((url) => {
    const fault = versions.get(url);
    if (!(fault instanceof Fault)) return [];
    // A plan needs only Reader, and says what it could not see.
    if (input.dryRun && fault.status === 403)
      return asNote(findingOf(fault, cluster.id, `This plan cannot tell whether ${url} exists or has been rotated`));
    return findingOf(fault, cluster.id, `The secret ${url} could not be read`);
  });
}

function driftOf({ versions }: Observed, want: Want, settings: EndpointSettings, held: Held): string[] {
  const differing = new Set(differences(held.endpoint, settings));
  if (held.context !== want.context) differing.add('clusterContext');
  if (held.rule !== want.rule) differing.add('the rule in its mark');
  const rotated = Object.values(want.secrets).filter((url, index) => {
    const current = versions.get(url);
    return Array.isArray(current) && !current.includes(held.versions[index] ?? '');
  });
  return [
    ...(held.cluster.key === want.cluster.key ? [] : [`the cluster has moved from ${held.cluster.id}`]),
    ...(stateOf(held.endpoint) === 'failed' ? ['its set-up failed'] : []),
    ...(differing.size > 0 ? [`it differs in ${[...differing].join(', ')}`] : []),
    ...rotated.map((url) => `${url} has another version`),
  ];
}

function planWant(view: View, observed: Observed, project: Project, want: Want, held?: Held): Planned {
  const begun = held && view.memos.get(unfinished(held.endpoint));
  if (held && (begun || stateOf(held.endpoint) === 'pending')) {
    const detail = { does: 'finish', endpoint: held.endpoint } as const;
    return [notReady(want, held.endpoint) ?? { stage: 'prepare', change: JSON.parse(begun ?? '') as Change, detail }];
  }
  const own = held !== undefined && isFor(observed, want, held);
  const early = clusterNotReady(want, own);
  if (early) return [early];
  const unread = unreadSecrets(view, observed, want);
  if (unread.some(({ level }) => level !== 'note')) return unread;

  const settings = settingsOf(want, observed.home);
  const detail = { does: 'save', project, want, settings, held } as const;
  const about = { resource: want.cluster.id, scope: want.project, rule: want.rule };
  if (!held || own) {
    const why = held ? driftOf(observed, want, settings, held).join('; ') : `rule ${want.rule}`;
    const change = changeOf(held ? 'update' : 'create', want.name, { ...about, why });
    return why ? [...unread, { stage: 'grant', change, detail }] : unread;
  }

  // To point it at another cluster is to take it from the first, which needs the same evidence as deleting it.
  const ruling = release(view, observed, held);
  if ('keep' in ruling) {
    const message = `Service connection ${want.name} still belongs to ${held.cluster.id}.`;
    const remedy = 'A sweep hands it over once that cluster is known not to need it.';
    return [...ruling.keep, { level: 'skipped', resource: want.cluster.id, code: 'NameInUse', message, remedy }];
  }
  const why = `${ruling.why}, so it passes to ${want.cluster.id}`;
  const change = changeOf('update', want.name, { ...about, resource: held.cluster.id, why });
  return [...unread, { stage: 'revoke', evidence: ruling.evidence, successor: want.cluster.id, change, detail }];
}

function planSpare(view: View, observed: Observed, project: Project, scope: string, held: Held): Planned {
  if (view.input.intent !== 'destroy' && !observed.clusters.named?.has(held.cluster.key)) return [];
  const ruling = release(view, observed, held);
  if ('keep' in ruling) return ruling.keep;
  const about = { resource: held.cluster.id, scope, rule: held.rule, why: ruling.why };
  const change = changeOf('delete', held.endpoint.name ?? held.endpoint.id, about);
  return [{ stage: 'revoke', evidence: ruling.evidence, change, detail: { does: 'delete', project, held } }];
}

export function plan(view: View, observed: Observed): Plan<Detail> {
  const planned: Plan<Detail> = { steps: [], findings: [...observed.findings], unchanged: 0 };
  for (const listed of observed.projects) {
    const { project, spellings } = listed;
    const { pairs, conflicts, spare } = pair(observed, listed);
    const wanted = pairs.map(({ want, held }) => planWant(view, observed, project, want, held));
    const unwanted = spare.flatMap((held) => planSpare(view, observed, project, spellings[0], held));
    planned.unchanged += wanted.filter(({ length }) => length === 0).length;
    for (const item of [...conflicts, ...wanted.flat(), ...unwanted]) {
      if ('stage' in item) planned.steps.push(item);
      else planned.findings.push(item);
    }
  }
  return planned;
}
