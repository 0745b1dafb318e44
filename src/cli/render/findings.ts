import type { Finding } from '../../reconcile/change.ts';
import { groupBy } from '../../reconcile/group-by.ts';
import { markdownTable, paint, plain } from './escape.ts';

const LEVELS = {
  failed: { word: 'Failed', colour: 'red' },
  waiting: { word: 'Waiting', colour: 'yellow' },
  skipped: { word: 'Skipped', colour: 'dim' },
  note: { word: 'Note', colour: 'cyan' },
} as const;

/** One cause can strike a whole fleet. The JSON has them all. */
const SHOWN_PER_CAUSE = 10;

export function byCause(findings: Finding[]): [Finding, ...Finding[]][] {
  return [...groupBy(findings, ({ level, code }) => level + code).values()];
}

function abridged(findings: Finding[]): Finding[] {
  return byCause(findings).flatMap((same) => {
    const [next, ...rest] = same.slice(SHOWN_PER_CAUSE);
    if (!next || rest.length === 0) return same;
    const more = {
      ...next,
      resource: `and ${rest.length + 1} more`,
      message: '`--output json` lists them all.',
      remedy: undefined,
    };
    return [...same.slice(0, SHOWN_PER_CAUSE), more];
  });
}

export function findingsText(findings: Finding[]): string {
  return abridged(findings)
    .map(({ level, resource, code, message, remedy }) => {
      const { word, colour } = LEVELS[level];
      const head = `${paint(colour, `${word}:`)} ${plain(resource)} ${paint('dim', `(${code})`)}`;
      return [head, plain(message), ...(remedy ? [plain(remedy)] : [])].join('\n  ');
    })
    .join('\n');
}

export function findingsMarkdown(findings: Finding[]): string {
  const rows = abridged(findings).map(({ level, resource, message, remedy = '' }) => [
    LEVELS[level].word,
    resource,
    message,
    remedy,
  ]);
  return rows.length > 0 ? markdownTable(['Finding', 'Resource', 'Cause', 'Remedy'], rows) : '';
}
