/** Writes one connection. Secrets' values are read here, and go nowhere but into the request. */
import { parseDocument } from 'yaml';
import { NAME_TAKEN } from '../../../azure/devops.ts';
import { deleteEndpoint, listEndpoints, saveEndpoint, type Draft, type Endpoint } from '../../../azure/endpoints.ts';
import { Fault } from '../../../azure/fault.ts';
import { keyOf } from '../../../azure/ids.ts';
import { readParameter } from '../../../azure/secrets.ts';
import { findingOf, type Change, type Finding } from '../../change.ts';
import type { Context } from '../../context.ts';
import { DONE, failed, MOOT, refused, type Outcome, type Step } from '../kind.ts';
import { unfinishedIn } from './current.ts';
import { notReady, takenByOthers, type Detail } from './detail.ts';
import { describe, oursIn } from './mark.ts';
import { differences } from './settings.ts';

type Save = Extract<Detail, { does: 'save' }>;

function currentContext(kubeconfig: string): string | undefined {
  const context = parseDocument(kubeconfig).get('current-context');
  return typeof context === 'string' ? context : undefined;
}

/** The mark names the versions that were read here, whatever the plan saw. */
async function draftOf({ arm, policy }: Context, { project, desired, settings, ours }: Save): Promise<Draft | Finding> {
  const parameters = { ...settings.authorization.parameters };
  const versions: string[] = [];
  for (const [parameter, url] of Object.entries(desired.secrets)) {
    const secret = await readParameter(arm, url, parameter);
    if (secret instanceof Fault) return findingOf(secret, desired.cluster.id, `The secret ${url} could not be read`);
    parameters[parameter] = secret.value;
    versions.push(secret.version);
  }
  if (parameters.kubeconfig) parameters.clusterContext ??= currentContext(parameters.kubeconfig);
  const createdAt = ours?.cluster.key === desired.cluster.key ? ours.createdAt : arm.clients.now();
  return {
    ...settings,
    authorization: { ...settings.authorization, parameters },
    description: describe(policy.owner, desired, project, createdAt, versions),
    holdsSecret: versions.length > 0,
  };
}

/** The name may be taken by this very write, whose reply was lost, or by the same write of another run. */
async function holderOfName(
  context: Context,
  { project, desired }: Save,
  draft: Draft,
): Promise<Endpoint | Fault | Outcome> {
  const endpoints = await listEndpoints(context.arm, project);
  if (endpoints instanceof Fault) return endpoints;
  const holder = endpoints.find(({ name = '' }) => keyOf(name) === keyOf(draft.name));
  if (holder?.description === draft.description) return holder;
  const ours = holder && oursIn(context.policy.owner, project, holder);
  return ours?.cluster.key === desired.cluster.key ? MOOT : failed(takenByOthers(desired));
}

/** An update that changes nothing must not count as progress, or the run would make it again for ever. */
function notKept({ desired, settings, ours }: Save, saved: Endpoint): Finding | undefined {
  const dropped = ours ? differences(saved, settings) : [];
  if (dropped.length === 0) return undefined;
  const message = `Azure DevOps accepted service connection ${desired.name}, but did not keep its ${dropped.join(', ')}.`;
  const remedy = "Compare it in the project's settings with the policy, and set the policy to what can be kept.";
  return { level: 'failed', resource: desired.cluster.id, code: 'NotKept', message, remedy };
}

async function save(context: Context, change: Change, detail: Save): Promise<Outcome> {
  const { project, desired, ours } = detail;
  const draft = await draftOf(context, detail);
  if ('level' in draft) return failed(draft);
  const reply = await saveEndpoint(context.arm, project, draft, ours?.endpoint);
  const saved =
    reply instanceof Fault && reply.code === NAME_TAKEN ? await holderOfName(context, detail, draft) : reply;
  if (saved instanceof Fault) return refused(saved, desired.cluster.id, `Could not ${change.action} ${change.what}`);
  if ('ended' in saved) return saved;
  const unready = notReady(desired, saved);
  // It exists, though its set-up has failed.
  if (unready?.level === 'failed' && !ours) return { ended: 'failed', finding: unready, instead: change };
  if (unready) unfinishedIn(context).set(saved.id, change);
  const finding = unready ?? notKept(detail, saved);
  return finding ? failed(finding) : DONE;
}

export async function apply(context: Context, { change, detail }: Step<Detail>): Promise<Outcome> {
  if (detail.does === 'save') return save(context, change, detail);
  if (detail.does === 'finish') return unfinishedIn(context).delete(detail.endpoint.id) ? DONE : MOOT;
  const wasThere = await deleteEndpoint(context.arm, detail.project, detail.ours.endpoint);
  if (wasThere instanceof Fault) return refused(wasThere, change.resource, `Could not delete ${change.what}`);
  return wasThere ? DONE : MOOT;
}
