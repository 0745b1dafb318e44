/** The marks by which Rolecall knows its own work. They are stored in Azure, so every release must read them as they are. */
import { hash } from 'node:crypto';
import { escape, unescape } from 'node:querystring';
import { v5 } from 'uuid';
import { oncePer } from '../once.ts';
import { tagKeysOf } from '../policy/match.ts';
import type { Candidate, Policy, Rule } from '../policy/model.ts';
import { foldTag } from '../policy/tags.ts';

const NAMESPACE = '6f0c1b52-7d3e-4a8f-9c41-5e2b8d7a0f63';
const VERSION = 1;
const MARK = /^rolecall:(\d+) (\{.*\})\s*$/s;

export interface Mark {
  owner: string;
  /** Whether a later release wrote it. What such a mark is on is left alone. */
  newer: boolean;
  fields: Record<string, string>;
}

export function writeMark(owner: string, fields: Record<string, string | undefined>): string {
  return `rolecall:${VERSION} ${JSON.stringify({ owner, ...fields })}`;
}

export function readMark(description: string | undefined): Mark | undefined {
  const [, version, json] = MARK.exec(description ?? '') ?? [];
  if (!json) return undefined;
  try {
    const fields = JSON.parse(json) as Record<string, unknown>;
    for (const name in fields) if (typeof fields[name] !== 'string') delete fields[name];
    if (typeof fields.owner !== 'string') return undefined;
    return { owner: fields.owner, newer: Number(version) > VERSION, fields: fields as Record<string, string> };
  } catch {
    return undefined;
  }
}

/** A name that follows from content, so that a retry meets its own earlier write rather than making a twin. */
export function derivedName(...parts: string[]): string {
  return v5(parts.join('\n').toLowerCase(), NAMESPACE);
}

export function digest(text: string): string {
  return hash('sha256', text).slice(0, 12);
}

/** Short, as a mark may hold many. */
export const nameDigest = (rule: string): string => digest(rule.toLowerCase()).slice(0, 6);

/**
 * What a rule saw of a resource when it matched: the keys of the tags that it looked at, and a digest of their
 * values. If they are still the same when the grant is no longer desired, it was the policy that changed.
 */
export interface Basis {
  tags: string;
  values: string;
}

function valuesOf(keys: string[], { tags }: Candidate): string {
  return digest(JSON.stringify(keys.map((key) => foldTag(tags.get(key) ?? ''))));
}

const writtenKeysOf = oncePer((rule: Rule) => tagKeysOf(rule).map(escape).join(','));

export function basisOf(rule: Rule, resource: Candidate): Basis {
  return { tags: writtenKeysOf(rule), values: valuesOf(tagKeysOf(rule), resource) };
}

export const matchDigest = oncePer(({ match }: Rule): string => digest(JSON.stringify(match)));

/** The first release's marks have none. */
export function basisIn({ fields: { tags, values } }: Mark): Basis | undefined {
  return tags === undefined || values === undefined ? undefined : { tags, values };
}

export function sameBasis(a: Basis | undefined, b: Basis | undefined): boolean {
  return a?.tags === b?.tags && a?.values === b?.values;
}

/** A rule's own `maxRevoke` is marked if it is below the policy's, so that it outlasts the rule's name. */
export const limitOf = (policy: Policy, { maxRevoke = Infinity }: Rule): string | undefined =>
  maxRevoke < policy.maxRevoke ? String(maxRevoke) : undefined;

export const limitIn = ({ limit }: { limit?: string } = {}): number | undefined => (limit ? Number(limit) : undefined);

export function isRetagged({ tags, values }: Basis, resource: Candidate): boolean {
  return valuesOf(tags === '' ? [] : tags.split(',').map((key) => unescape(key)), resource) !== values;
}

/** The scope is left out: a role's name is unique in the tenant, so a role that changes scope must stay the same role. */
export function roleGuid(owner: string, name: string): string {
  return derivedName(owner, 'role', name);
}

/** The key under which a run notes that it has created one of the policy's roles. */
export const roleKey = (guid: string): string => `role ${guid}`;
