/** From the bytes of a policy's files to a Policy. files.ts finds and reads them. */
import { createHash } from 'node:crypto';
import { Boundary } from './boundary.ts';
import { buildRoles } from './custom-roles.ts';
import { readDocument } from './document.ts';
import { limitsOf, type IncludeLimits } from './include-limits.ts';
import { LIMITS } from './limits.ts';
import type { Policy, PolicyTest } from './model.ts';
import { KEY, Problems, under } from './problems.ts';
import { RuleBuilder } from './rules.ts';
import { includeSchema, policySchema } from './schema.ts';
import { readSource, type Source } from './source.ts';
import { buildTest } from './tests/build.ts';
import { partOf, partsOf } from './validate.ts';
import { trimSlash } from './values.ts';

/** One valid entry of `include`. */
export interface Include {
  /** Its place in the list. */
  index: number;
  path: string;
  limits?: IncludeLimits;
}

export interface IncludedFile {
  /** As messages name it. */
  file: string;
  bytes: Uint8Array;
  include: Include;
}

/** A description, the use of `each`, and an empty `except` or `exclude` mean nothing. */
function hashOf(meaning: Omit<Policy, 'hash'>): string {
  const text = JSON.stringify(meaning, (key, value: unknown[]) =>
    key === 'description' || key === 'fromEach' || ((key === 'except' || key === 'exclude') && value.length === 0)
      ? undefined
      : value,
  );
  return createHash('sha256').update(text).digest('hex').slice(0, 12);
}

export function readMain(bytes: Uint8Array, file: string, read = readDocument): Source {
  const problems = new Problems(file);
  const main = readSource(bytes, problems, { read, room: LIMITS.expandedSize });
  if (!main) throw problems.toError();
  return main;
}

export function includesOf({ data }: Source): Include[] {
  return partsOf(includeSchema, data.include).flatMap((typed, index) =>
    typed ? { index, path: typed.path, limits: limitsOf(typed) } : [],
  );
}

/** Throws one UserError that lists every fault, one a line, as `file:line:column: cause. Remedy.` */
export function buildPolicy(main: Source, included: IncludedFile[], read = readDocument): Policy {
  const { data, problems, report } = main;
  const scopes = partOf(policySchema.shape.scopes, data.scopes)?.map(trimSlash);
  const exclude = partOf(policySchema.shape.exclude, data.exclude)?.map(trimSlash) ?? [];
  const boundary = new Boundary(scopes, exclude);
  const roles = buildRoles(data.roles, boundary, under(report, 'roles'));
  const builder = new RuleBuilder({ boundary, roles });
  const tests: PolicyTest[] = [];
  let room: number = LIMITS.expandedSize;

  const add = (source: Source, limits?: IncludeLimits): void => {
    room -= source.size;
    for (const rule of source.rules) builder.add(rule, source.problems, limits);
    for (const typed of source.tests) {
      const test = buildTest(typed, source.problems);
      if (test && tests.push(test) > LIMITS.tests) {
        source.problems.stop(typed.at, `there are more than ${LIMITS.tests} tests. One "never" can stand for many.`);
      }
    }
  };
  add(main);
  for (const { file, bytes, include } of included) {
    const source = readSource(bytes, new Problems(file, problems), { read, room, inherited: main.vars });
    if (source) add(source, include.limits);
  }

  const head = partOf(policySchema, data);
  if (problems.any || !head || !scopes) throw problems.toError();
  const { owner, mode = 'enforce', maxRevoke = 20 } = head;
  const { rules } = builder;
  const meaning = { owner: owner.toLowerCase(), mode, maxRevoke, scopes, exclude, roles: [...roles.values()], rules };
  return { ...meaning, ...(tests.length > 0 && { tests }), hash: hashOf(meaning) };
}

/** For a policy that is in no folder, and so can include nothing. */
export function parsePolicy(bytes: Uint8Array, file: string): Policy {
  const main = readMain(bytes, file);
  if (includesOf(main).length > 0)
    main.report(['include', KEY], '"include" needs a folder. Load the policy from a file.');
  return buildPolicy(main, []);
}
