/** A plan, or what came of one. */
import { keyOf, lastSegment } from '../../azure/ids.ts';
import type { Action, Change, Usage } from '../../reconcile/change.ts';
import type { RunResult } from '../../reconcile/report.ts';
import { markdownTable, paint, plain } from './escape.ts';
import { findingsMarkdown, findingsText } from './findings.ts';
import { blocks, count, underHeadings } from './print.ts';

export const ACTIONS = {
  create: { sign: '+', colour: 'green', planned: 'add', done: 'added' },
  update: { sign: '~', colour: 'yellow', planned: 'change', done: 'changed' },
  adopt: { sign: '=', colour: 'cyan', planned: 'adopt', done: 'adopted' },
  delete: { sign: '-', colour: 'red', planned: 'remove', done: 'removed' },
} as const;

const ORDER = Object.keys(ACTIONS) as Action[];

const titleOf = ({ kind, resource }: Change): string => (kind === 'role' ? 'custom role' : lastSegment(resource));

export function progressLine(change: Change): string {
  const { kind, action, what, scope } = change;
  const verbs: Partial<Record<Action, string>> = kind === 'assignment' ? { create: 'assigned', delete: 'revoked' } : {};
  return plain(`${titleOf(change)}: ${verbs[action] ?? ACTIONS[action].done} ${what} on ${scope}`);
}

function inOrder(changes: Change[]): Change[] {
  const keyed = changes.map((change) => ({
    change,
    key: keyOf(`${change.resource} ${ORDER.indexOf(change.action)} ${change.what} ${change.scope}`),
  }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ change }) => change);
}

function changesText(changes: Change[]): string {
  return underHeadings(
    inOrder(changes).map((change) => {
      const { action, resource, what, scope, why } = change;
      const { sign, colour } = ACTIONS[action];
      const text = `  ${paint(colour, `${sign} ${what}`)}  ${paint('dim', `(${why})`)}\n      on ${plain(scope)}`;
      return { title: titleOf(change), id: resource, text };
    }),
  );
}

function changesMarkdown(changes: Change[]): string {
  const rows = inOrder(changes).map(({ action, resource, what, scope, why }) => [
    ACTIONS[action].planned,
    what,
    scope,
    resource,
    why,
  ]);
  return rows.length > 0 ? markdownTable(['Action', 'What', 'On', 'For', 'Why'], rows) : '';
}

function usageLines(usage: Usage[]): string[] {
  return usage
    .toSorted((a, b) => b.afterwards - a.afterwards || a.subscription.localeCompare(b.subscription))
    .map(({ subscription, used, afterwards, limit }) => {
      const change =
        afterwards === used ? '' : `, ${afterwards} afterwards${afterwards > limit ? ', which is over the limit' : ''}`;
      return `${subscription} uses ${used} of its ${limit} role assignments${change}.`;
    });
}

export function summary({ dryRun, counts, findings, status }: RunResult): string {
  const shown = ORDER.filter((action) => action !== 'adopt' || counts.adopt > 0);
  const changes = shown.map((action) =>
    dryRun ? `${counts[action]} to ${ACTIONS[action].planned}` : `${counts[action]} ${ACTIONS[action].done}`,
  );
  const waiting = findings.filter(({ level }) => level === 'waiting').length;
  const rest = Object.entries({
    'held by the brake': counts.held,
    waiting,
    failed: counts.failed,
    skipped: counts.skipped,
  })
    .filter(([, number]) => number > 0)
    .map(([word, number]) => `, ${number} ${word}`);
  const lead = dryRun ? 'Plan' : status === 'failed' ? 'Not all done' : 'Done';
  const body = shown.some((action) => counts[action] > 0) ? changes.join(', ') : 'no changes';
  return `${lead}: ${body}${rest.join('')}; ${counts.unchanged} already in place across ${count(counts.resources, 'resource')}.`;
}

/** What `apply` did has already scrolled by as progress, so only a plan lists its changes. */
export function resultText(result: RunResult): string {
  return blocks(
    result.dryRun && changesText(result.changes),
    result.held.length > 0 && `${paint('red', 'Held by the brake:')}\n\n${changesText(result.held)}`,
    findingsText(result.findings),
    usageLines(result.usage)
      .map((line) => paint('dim', line))
      .join('\n'),
    paint('bold', summary(result)),
  );
}

export function resultMarkdown(result: RunResult): string {
  return blocks(
    `**${summary(result)}**`,
    changesMarkdown(result.changes),
    result.held.length > 0 && `Held by the brake:\n\n${changesMarkdown(result.held)}`,
    findingsMarkdown(result.findings),
    usageLines(result.usage)
      .map((line) => `- ${line}`)
      .join('\n'),
  );
}
