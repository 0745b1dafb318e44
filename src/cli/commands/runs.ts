/** `plan`, `apply`, `adopt`, `release` and `destroy`: the same run, with other planners or another policy. */
import { aboutTypes, MAX_MESSAGE_BYTES, parseEvents, resourcesIn, type Hint } from '../../azure/events.ts';
import { parseResourceId } from '../../azure/ids.ts';
import { readInput } from '../../input.ts';
import { ruleFilter } from '../../policy/rule-filter.ts';
import { requirePassingTests } from '../../policy/tests/run.ts';
import { typesIn } from '../../policy/types.ts';
import { identityOf } from '../../reconcile/change.ts';
import { adoption, release as releasing } from '../../reconcile/kinds/assignments/index.ts';
import { projectUrl } from '../../reconcile/kinds/connections/desired.ts';
import { written, type RunResult } from '../../reconcile/report.ts';
import { UserError } from '../../user-error.ts';
import { confirm } from '../confirm.ts';
import { containerIn } from '../operands.ts';
import { loadPolicy, type Options } from '../options.ts';
import { plain } from '../render/escape.ts';
import { print } from '../render/print.ts';
import { resultMarkdown, resultText } from '../render/result.ts';
import { reviewed, withFindings, withUsage } from '../review.ts';
import { openSession, runInSession, type RunSpec, type Session } from '../session.ts';
import { missingGroups, requireNoRolesOf, unfitting } from '../slips.ts';

export interface RunOptions extends Options {
  rule?: string[];
  project?: string[];
  fromOwner?: string;
}

async function hintsIn(file: string): Promise<Hint[]> {
  const bytes = await readInput(file, MAX_MESSAGE_BYTES, '--event');
  try {
    return parseEvents(bytes);
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${file}: ${error.message}`) : error;
  }
}

function projectIn(text: string): string {
  if (/^https:\/\/[^/@?#]+(\/[^/?#]+)+$/i.test(text)) return text;
  throw new UserError(`--project is ${JSON.stringify(text)}. Give it as https://dev.azure.com/ORGANIZATION/PROJECT.`);
}

async function specOf(options: RunOptions, operands: string[]): Promise<RunSpec> {
  const texts = operands.map((text) => text.trim());
  const within = texts.flatMap((text) => containerIn(text) ?? []);
  const spec: RunSpec = {
    approved: options.approveRevocations ? true : undefined,
    rules: options.rule,
    remembered: options.project?.map(projectIn),
  };
  const named = texts
    .filter((text) => !containerIn(text))
    .map((id): Hint => ({ look: 'resource', id: parseResourceId(id).id, deleted: false }));
  if (options.event === undefined && named.length === 0) return within.length > 0 ? { ...spec, within } : spec;
  if (within.length > 0) throw new UserError('Name either resources, or groups and subscriptions, but not both.');
  const heard = options.event === undefined ? [] : await hintsIn(options.event);
  const hints = [...named, ...aboutTypes(heard, typesIn(await loadPolicy(options)))];
  if (hints.length === 0) console.error('The events name nothing that Rolecall acts on.');
  if (hints.some(({ look }) => look === 'everywhere')) return spec;
  const { resourceIds, deleted, mayHaveMoved } = resourcesIn(hints);
  return { ...spec, resourceIds, deleted, mayHaveMoved };
}

function hasWork({ counts, findings }: RunResult): boolean {
  return written(counts) + counts.held > 0 || findings.some(({ level }) => level === 'waiting');
}

function show(options: Options, result: RunResult): number {
  print(options, result, { text: () => resultText(result, options), markdown: () => resultMarkdown(result, options) });
  return result.status === 'failed' ? 1 : 0;
}

/** A slip in an option is an error if the run found nothing else to say. */
async function runChecked(session: Session, spec: RunSpec): Promise<RunResult> {
  const result = withUsage(await runInSession(session, spec));
  const { fromOwner }: RunOptions = session.options;
  const idle = !hasWork(result) && result.findings.length === 0;
  for (const pattern of unfitting(spec.rules ?? [], session.policy, result)) {
    const slip = `--rule is ${JSON.stringify(pattern)}, which fits no rule of the policy`;
    if (idle) throw new UserError(`${slip}, and nothing that one left.`);
    console.error(plain(`${slip}, and none of these changes.`));
  }
  if (idle && fromOwner !== undefined)
    throw new UserError(`--from-owner is ${JSON.stringify(fromOwner)}, and no assignment here has that owner.`);
  return withFindings(result, await missingGroups(session, spec.within ?? []));
}

async function write(session: Session, spec: RunSpec): Promise<number> {
  const { options, policy } = session;
  const auditing = policy.mode === 'audit';
  if (auditing) console.error('The policy is in audit mode, so nothing is written.');
  if (options.yes || auditing) return show(options, await runChecked(session, spec));

  const planned = await runChecked(session, { ...spec, dryRun: true });
  if (!hasWork(planned)) return show(options, planned);
  console.error(resultText(planned, options));
  await confirm('Make these changes?');
  // The run plans afresh. The approval is for the revocations that were shown, not for any number of new ones.
  const approved = spec.approved && planned.changes.filter(({ cause }) => cause).map(identityOf);
  return show(options, await runInSession(session, { ...spec, approved }));
}

export async function plan(options: RunOptions, ids: string[]): Promise<number> {
  const spec = await specOf(options, ids);
  const matched = new Set<string>();
  const session: Session = {
    ...(await openSession(options)),
    onSnapshot(snapshot) {
      for (const resource of snapshot.resources)
        for (const { name } of snapshot.rulesFor(resource).matched) matched.add(name);
    },
  };
  const planned = await runChecked(session, { ...spec, dryRun: true });
  const rules = session.policy.rules.filter(({ name }) => ruleFilter(spec.rules)(name));
  const result = spec.resourceIds || spec.within ? planned : await reviewed(session, planned, rules, matched);
  return show(options, result) || (options.exitCode && hasWork(planned) ? 2 : 0);
}

export async function apply(options: RunOptions, ids: string[]): Promise<number> {
  const spec = await specOf(options, ids);
  const session = await openSession(options);
  requirePassingTests(session.policy);
  return write(session, spec);
}

export async function adopt(options: RunOptions, ids: string[]): Promise<number> {
  const spec = await specOf(options, ids);
  const session = await openSession(options);
  const from = options.fromOwner?.trim().toLowerCase();
  if (from && from !== session.policy.owner) await requireNoRolesOf(from, session);
  return write({ ...session, kinds: [adoption(from)] }, spec);
}

export async function release(options: RunOptions, ids: string[]): Promise<number> {
  const spec = await specOf(options, ids);
  return write({ ...(await openSession(options)), kinds: [releasing()] }, spec);
}

/** The policy with nothing in it, and every revocation approved. */
export async function destroy(options: RunOptions): Promise<number> {
  const spec = await specOf(options, []);
  const session = await openSession(options);
  const projects = session.policy.rules.flatMap(({ serviceConnection }) =>
    serviceConnection ? projectUrl(serviceConnection) : [],
  );
  const policy = { ...session.policy, rules: [], roles: [] };
  return write({ ...session, policy }, { approved: true, remembered: [...projects, ...(spec.remembered ?? [])] });
}
