/** The marks by which Rolecall knows its own work. They are stored in Azure, so every release must read them as they are. */
import { v5 } from 'uuid';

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
