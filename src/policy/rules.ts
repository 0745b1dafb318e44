/** Builds the policy's `rules`: one for each that was typed, or for each combination in its `each`. */
import * as z from 'zod/mini';
import { Budget } from './budget.ts';
import { entryOf, reporterFor, TOO_BIG, type Node } from './document.ts';
import { combinationsOf, countOf, substitute, toData, type Values } from './each.ts';
import type { Surroundings } from './grant.ts';
import { checkLimits, type IncludeLimits } from './include-limits.ts';
import { LIMITS } from './limits.ts';
import type { Rule } from './model.ts';
import { quote, under, type Problems, type Report } from './problems.ts';
import { buildRule } from './rule.ts';
import { eachSchema } from './schema.ts';
import { validate } from './validate.ts';

const TOO_MANY = `there are more than ${LIMITS.rules} rules once "each" is written out. Split the policy between owners.`;

const TOO_COSTLY =
  'the rules up to here list too many tag values, targets or types to check. Shorten the lists that "each" or many grants repeat.';

const withEach = z.object({ each: eachSchema });

interface WrittenOut {
  data: Record<string, unknown>;
  report: Report;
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

/** Gathers the rules of all of a policy's files, which share one set of names and of limits on size. */
export class RuleBuilder {
  readonly rules: Rule[] = [];
  readonly #surroundings: Surroundings;
  readonly #named = new Map<string, { source: Node; problems: Problems }>();
  readonly #building = new Budget(LIMITS.stepsToBuild);
  readonly #proving = new Budget(LIMITS.stepsToProve);
  #count = 0;
  #size = 0;

  constructor(surroundings: Surroundings) {
    this.#surroundings = surroundings;
  }

  add(source: Node, problems: Problems, limits?: IncludeLimits): void {
    for (const { data, report } of this.#writeOut(source, problems)) {
      let whole = true;
      const rule = this.#building.check(() =>
        buildRule(data, this.#surroundings, (path, message) => {
          whole = false;
          report(path, message);
        }),
      );
      if (rule === 'exhausted') return problems.stop(source.at, TOO_COSTLY);
      if (rule) this.rules.push(entryOf(source, 'each') ? { ...rule, fromEach: true } : rule);
      if (rule && whole && limits) checkLimits(rule, limits, { ...this.#surroundings, budget: this.#proving }, report);
      if (typeof data.name === 'string' && data.name !== '') this.#claim(data.name, source, problems, report);
    }
  }

  #claim(name: string, source: Node, problems: Problems, report: Report): void {
    const key = name.normalize().toLowerCase();
    const first = this.#named.get(key);
    if (!first) {
      this.#named.set(key, { source, problems });
    } else if (first.source === source && entryOf(source, 'each')) {
      report(['name'], `"each" makes two rules named ${quote(name)}. Put a \${each.KEY} that differs in the name.`);
    } else {
      const file = first.problems === problems ? '' : ` of ${first.problems.file}`;
      const line = first.problems.lineOf(first.source.at);
      report(['name'], `the rule on line ${line}${file} is also named ${quote(name)}. Rename one.`);
    }
  }

  *#writeOut(source: Node, problems: Problems): Generator<WrittenOut> {
    if (source.kind !== 'map') {
      problems.add(source.at, 'a rule needs a name, a match and a grant. Write them here; "rules: []" means no rules.');
      return;
    }
    const grow = (by: number): void => {
      if ((this.#size += by) > LIMITS.expandedSize) problems.stop(source.at, TOO_BIG);
    };
    const each = entryOf(source, 'each');
    const report = reporterFor(source, problems);
    const entries = each
      ? (validate(withEach, { each: toData(each.value, under(report, 'each')) }, report)?.each ?? [])
      : [{}];
    const count = entries.reduce((sum, entry) => sum + countOf(entry), 0);
    if ((this.#count += count) > LIMITS.rules) problems.stop(source.at, TOO_MANY);
    grow((source.size - (each?.value.size ?? 0)) * count);

    const body = { ...source, entries: source.entries.filter((entry) => entry !== each) };
    // So a fault is reported once however many entries share it, and a text that lacks its value is not judged too.
    const nextReporter = takingTurns(source, problems);
    const write = (values: Values | undefined): unknown =>
      toData(body, nextReporter(), (text, here) => {
        const written = substitute(text, values, here);
        grow(written.length - text.length);
        return written;
      });
    for (const entry of entries) {
      for (const values of combinationsOf(entry)) {
        // Values that the rule never uses still cost time.
        if (count > entries.length) grow(values.size * 8);
        yield { data: write(each && values) as WrittenOut['data'], report: nextReporter() };
      }
    }
  }
}
