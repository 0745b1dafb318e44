/** Whether a rule would match a resource but for a slip of the fingers. */
import { compileGlob } from './glob.ts';
import { matchRules } from './match.ts';
import type { Candidate, Hierarchy, Policy, Rule } from './model.ts';
import { foldTag } from './tags.ts';

/** Shorter words differ by a letter on purpose: `db` and `dc`; `api` and `app`. */
const SHORTEST = { added: 3, changed: 5 };

/** So that `team-a` and `team-b`, or `eastus` and `eastus2`, are not taken for slips of each other. */
const unnumbered = (text: string): string => text.replace(/\d+/g, '').replace(/(?<![a-z])[a-z](?![a-z])/g, '0');

/** How many letters must be added, dropped, changed or swapped for the text to fit. Libraries know no `*`. */
function editsToFit(pattern: string, text: string, costs: { added: number; changed: number }): number {
  const rows = [Array.from({ length: text.length + 1 }, (_, column) => column)];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Infinity;
  for (let row = 1; row <= pattern.length; row += 1) {
    const [letter, edits]: [string | undefined, number[]] = [pattern[row - 1], []];
    rows.push(edits);
    for (let column = 0; column <= text.length; column += 1) {
      const skipped = Math.min(at(row - 1, column), at(row, column - 1));
      const change = /[a-z]/.test(letter ?? '') ? costs.changed : 1;
      const changed = at(row - 1, column - 1) + (letter === text[column - 1] ? 0 : change);
      const swaps = letter === text[column - 2] && pattern[row - 2] === text[column - 1];
      edits.push(
        letter === '*'
          ? skipped
          : Math.min(skipped + costs.added, changed, swaps ? at(row - 2, column - 2) + 1 : changed),
      );
    }
  }
  return at(pattern.length, text.length);
}

function isSlipFor(pattern: string, text: string): boolean {
  const exact = !pattern.includes('*');
  if (exact && Math.abs(pattern.length - text.length) > 1) return false;
  const length = Math.max(pattern.replaceAll('*', '').length, exact ? text.length : 0);
  const costs = { added: length < SHORTEST.added ? 2 : 1, changed: length < SHORTEST.changed ? 2 : 1 };
  return editsToFit(unnumbered(pattern), unnumbered(text), costs) === 1;
}

export interface Typo {
  typed: string;
  actual: string;
}

/** Text by which the rule matches one of `others` is no typo. */
export function typoIn(
  policy: Policy,
  rule: Rule,
  candidate: Candidate,
  others: Candidate[],
  hierarchy: Hierarchy,
): Typo | undefined {
  let typo: Typo | undefined;
  const matches = (each: Rule, resource: Candidate): boolean =>
    matchRules(policy, resource, hierarchy, [each]).matched.length > 0;
  function mended(typed: string, textsOf: (each: Candidate) => string[]): string {
    const pattern = foldTag(typed);
    const actual = textsOf(candidate).find((text) => isSlipFor(pattern, foldTag(text)));
    const fits = compileGlob(pattern);
    if (!actual || others.some((other) => textsOf(other).map(foldTag).some(fits) && matches(rule, other))) return typed;
    typo ??= { typed, actual };
    return actual;
  }
  const match: Rule['match'] = {
    ...rule.match,
    in: rule.match.in.map((place) =>
      place.replace(/(?<=\/resourceGroups\/).+/i, (group) => mended(group, ({ resourceGroup }) => [resourceGroup])),
    ),
    names: rule.match.names?.map((pattern) => mended(pattern, ({ name }) => [name])),
    tags: rule.match.tags.map(([typed, values]) => {
      const key = mended(typed, ({ tags }) => [...tags.keys()]).toLowerCase();
      return [key, values.map((value) => mended(value, ({ tags }) => [tags.get(key) ?? '']))];
    }),
  };
  return typo && matches({ ...rule, match }, candidate) ? typo : undefined;
}
