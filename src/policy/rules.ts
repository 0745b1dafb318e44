/** Builds the policy's `rules`: one for each that was typed, or for each entry of its `each`. */
import * as z from 'zod/mini';
import { entryOf, reporterFor, TOO_BIG, type Node } from './document.ts';
import { substitute, toData, type Values } from './each.ts';
import type { Surroundings } from './grant.ts';
import { LIMITS } from './limits.ts';
import type { Rule } from './model.ts';
import { quote, under, type Problems, type Report } from './problems.ts';
import { buildRule } from './rule.ts';
import { eachSchema } from './schema.ts';
import { partOf, validate } from './validate.ts';

const TOO_MANY = `there are more than ${LIMITS.rules} rules once "each" is written out. Split the policy between owners.`;

const withEach = z.object({ each: eachSchema });

interface WrittenOut {
  source: Node;
  data: Record<string, unknown>;
  report: Report;
}

/** A rule without `each` is made once, with no values. */
function valuesOf(each: Node | undefined, report: Report): (Values | undefined)[] {
  if (!each) return [undefined];
  const data = toData(each, under(report, 'each'));
  validate(withEach, { each: data }, report);
  return (partOf(eachSchema, data) ?? []).map((entry) => new Map(Object.entries(entry)));
}

/** Makes reporters of which only the first to fault a place is heard there. */
function takingTurns(source: Node, problems: Problems): () => Report {
  const heard = new Map<number, Report>();
  return () => {
    const report = reporterFor(source, problems, (at): boolean => {
      if (!heard.has(at)) heard.set(at, report);
      return heard.get(at) === report;
    });
    return report;
  };
}

function* writeOut(sources: Node[], problems: Problems): Generator<WrittenOut> {
  let count = 0;
  let size = 0;
  for (const source of sources) {
    if (source.kind !== 'map') {
      problems.add(source.at, 'a rule needs a name, a match and a grant. Write them here; "rules: []" means no rules.');
      continue;
    }
    const grow = (by: number): void => {
      size += by;
      if (size > LIMITS.expandedSize) problems.stop(source.at, TOO_BIG);
    };
    const each = entryOf(source, 'each');
    const entries = valuesOf(each?.value, reporterFor(source, problems));
    count += entries.length;
    if (count > LIMITS.rules) problems.stop(source.at, TOO_MANY);
    grow((source.size - (each?.value.size ?? 0)) * entries.length);

    const body = { ...source, entries: source.entries.filter((entry) => entry !== each) };
    // So a fault is reported once however many entries share it, and a text that lacks its value is not judged too.
    const nextReporter = takingTurns(source, problems);
    for (const values of entries) {
      const data = toData(body, nextReporter(), (text, report) => {
        const written = substitute(text, values, report);
        grow(written.length - text.length);
        return written;
      });
      yield { source, data: data as Record<string, unknown>, report: nextReporter() };
    }
  }
}

export function buildRules(sources: Node[], surroundings: Surroundings, problems: Problems): Rule[] {
  const rules: Rule[] = [];
  const named = new Map<string, Node>();
  for (const { source, data, report } of writeOut(sources, problems)) {
    const rule = buildRule(data, surroundings, report);
    if (rule) rules.push(rule);
    const { name } = data;
    if (typeof name !== 'string' || name === '') continue;
    const first = named.get(name.toLowerCase());
    if (!first) {
      named.set(name.toLowerCase(), source);
    } else if (first === source && entryOf(source, 'each')) {
      report(['name'], `"each" makes two rules named ${quote(name)}. Put a \${each.KEY} that differs in the name.`);
    } else {
      report(['name'], `the rule on line ${problems.lineOf(first.at)} is also named ${quote(name)}. Rename one.`);
    }
  }
  return rules;
}
