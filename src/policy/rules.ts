/** Builds the policy's `rules`: one for each that was typed, or for each entry of its `each`. */
import * as z from 'zod/mini';
import { entryOf, locate, TOO_BIG, type Node } from './document.ts';
import { substitute, toData, type Values } from './each.ts';
import type { Surroundings } from './grant.ts';
import { LIMITS } from './limits.ts';
import type { Rule } from './model.ts';
import { quote, under, type Problems, type Report } from './problems.ts';
import { buildRule } from './rule.ts';
import { eachSchema } from './schema.ts';
import { partOf, validate } from './validate.ts';

const TOO_MANY = `there are more than ${LIMITS.rules} rules once "each" is written out. Split the policy between owners.`;

/** One entry per rule to make; a rule without `each` is made once, with no values. */
function entriesOf(node: Node, report: Report): (Values | undefined)[] {
  const each = entryOf(node, 'each');
  if (!each) return [undefined];
  const data = toData(each.value, under(report, 'each'));
  validate(z.object({ each: eachSchema }), { each: data }, report);
  return (partOf(eachSchema, data) ?? []).map((entry) => new Map(Object.entries(entry)));
}

export function buildRules(nodes: Node[], surroundings: Surroundings, problems: Problems): Rule[] {
  const rules: Rule[] = [];
  const named = new Map<string, Node>();
  let count = 0;
  let size = 0;
  for (const node of nodes) {
    if (node.kind !== 'map') {
      problems.add(node.at, 'a rule needs a name, a match and a grant. Write them here; "rules: []" means no rules.');
      continue;
    }
    const entries = entriesOf(node, (path, message) => problems.add(locate(node, path), message));
    if ((count += entries.length) > LIMITS.rules) problems.stop(node.at, TOO_MANY);
    const each = entryOf(node, 'each');
    const body = { ...node, entries: node.entries.filter((entry) => entry !== each) };
    const bodySize = node.size - (each?.value.size ?? 0);
    if ((size += bodySize * entries.length) > LIMITS.expandedSize) problems.stop(node.at, TOO_BIG);
    // A line is reported for the first entry that trips on it. A value that could not be written out is not judged.
    const spokenFor = new Map<number, number>();
    for (const [index, values] of entries.entries()) {
      const reportAs =
        (speaker: number): Report =>
        (path, message) => {
          const at = locate(node, path);
          if (!spokenFor.has(at)) spokenFor.set(at, speaker);
          if (spokenFor.get(at) === speaker) problems.add(at, message);
        };
      const data = toData(body, reportAs(-1 - index), (text, report) => {
        const written = substitute(text, values, report);
        if ((size += written.length - text.length) > LIMITS.expandedSize) problems.stop(node.at, TOO_BIG);
        return written;
      }) as Record<string, unknown>;
      const report = reportAs(index);
      const rule = buildRule(data, surroundings, report);
      if (rule) rules.push(rule);
      if (typeof data.name !== 'string' || data.name === '') continue;
      const first = named.get(data.name.toLowerCase());
      if (!first) named.set(data.name.toLowerCase(), node);
      else if (first === node && values)
        report(
          ['name'],
          `"each" makes two rules named ${quote(data.name)}. Put a \${each.KEY} that differs in the name.`,
        );
      else
        report(
          ['name'],
          `the rule on line ${problems.lineOf(first.at)} is also named ${quote(data.name)}. Rename one.`,
        );
    }
  }
  return rules;
}
