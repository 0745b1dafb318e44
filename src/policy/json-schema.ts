/** The JSON Schema that editors use. Nothing that loads a policy imports this. */
import * as z from 'zod/mini';
import { policySchema } from './schema.ts';

type Json = z.core.JSONSchema.BaseSchema;

const FROM_EACH: Json = { type: 'string', pattern: '\\$\\{each\\.' };

/** Adds the two liberties that the loader takes: one value for a list, and `${each.KEY}` anywhere in a rule. */
function loosen(schema: Json, inRule: boolean): Json {
  const inner = (part: unknown, key = ''): Json => loosen(part as Json, inRule || key === 'rules');
  const { description, ...rest } = schema;
  const { properties, additionalProperties, items, oneOf } = rest;
  if (properties)
    rest.properties = Object.fromEntries(Object.entries(properties).map(([key, part]) => [key, inner(part, key)]));
  if (typeof additionalProperties === 'object') rest.additionalProperties = inner(additionalProperties);
  if (oneOf) rest.oneOf = oneOf.map((part) => inner(part));
  if (items) return { description, anyOf: [{ ...rest, items: inner(items) }, inner(items)] };
  if (inRule && (rest.enum ?? rest.type === 'boolean')) return { description, anyOf: [rest, FROM_EACH] };
  return { description, ...rest };
}

export function policyJsonSchema(): string {
  const schema = loosen(z.toJSONSchema(policySchema, { target: 'draft-7' }), false);
  return `${JSON.stringify({ title: 'Rolecall policy', ...schema }, null, 2)}\n`;
}
