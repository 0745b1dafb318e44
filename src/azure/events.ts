/** Turns events into hints. Nothing else of an event, least of all its claims, goes further. */
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { UserError } from '../user-error.ts';
import { keyOf, parseResourceId, tryResourceId, tryScope } from './ids.ts';
import { SHORT_NAMES, typeOf, type TypeName } from './types.ts';

/** Event Grid's own limit for an event, and for an array of them. */
export const MAX_MESSAGE_BYTES = 1024 * 1024;

const TAGS_SUFFIX = /\/providers\/Microsoft\.Resources\/tags\/default$/i;
const ASSIGNMENT_SUFFIX = /\/providers\/Microsoft\.Authorization\/roleAssignments\/[^/]+$/i;
const ARM_TYPES = SHORT_NAMES.map((name) => typeOf(name).armType).join('|');
const MANAGED_TYPE = new RegExp(ARM_TYPES, 'i');
const CHILD = new RegExp(`/(${ARM_TYPES})/[^/]+/\\w+(/|$)`, 'i');
const OBJECT_ID_CLAIM = 'http://schemas.microsoft.com/identity/claims/objectidentifier';

export type Hint = (
  | { look: 'resource'; id: string; deleted: boolean; mayHaveMoved?: boolean; at?: number }
  | {
      look: 'everywhere';
      /** Where an assignment was deleted, if that is all that happened. */ target?: string;
      /** Whether its name is of the kind that Rolecall gives. */ derived?: boolean;
    }
) & {
  /** Who did it, for what Rolecall itself does: acting on its own writes could go round for ever. */
  by?: string;
};

type Json = Record<string, unknown>;

const objectOf = (value: unknown): Json => (typeof value === 'object' && value !== null ? (value as Json) : {});
const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

function hintOf(event: Json): Hint | undefined {
  const type = textOf(event.eventType) ?? textOf(event.type);
  if (!type || !('data' in event || 'subject' in event)) {
    throw new UserError(
      'The message is not an Event Grid event or a CloudEvent: it lacks a type, or both subject and data.',
    );
  }
  if (!/^Microsoft\.(Resources\.Resource|ResourceNotifications\.Resources\.)/i.test(type)) return undefined;

  const data = objectOf(event.data);
  const operation = textOf(data.operationName) ?? '';
  if (/\/moveResources\/action$/i.test(operation)) return { look: 'everywhere' };
  const subject = textOf(data.resourceUri) ?? textOf(objectOf(data.resourceInfo).id) ?? textOf(event.subject) ?? '';
  const onlyTags = TAGS_SUFFIX.test(subject) || /^Microsoft\.Resources\/tags\//i.test(operation);
  const deleted = /(DeleteSuccess|\.Deleted)$/i.test(type) && !onlyTags;
  const by = textOf(objectOf(data.claims)[OBJECT_ID_CLAIM])?.toLowerCase();
  if (deleted && ASSIGNMENT_SUFFIX.test(subject)) {
    const target = tryScope(subject.replace(ASSIGNMENT_SUFFIX, ''));
    return {
      look: 'everywhere',
      by,
      target: typeof target === 'string' ? undefined : target.id,
      derived: /-5\w{3}-\w{4}-\w{12}$/.test(subject),
    };
  }

  const scope = tryScope(subject.replace(TAGS_SUFFIX, ''));
  if (typeof scope === 'string') {
    // Children's and other providers' ids take shapes that ours never do; only a bad id of a managed type is a bad message.
    if (subject !== '' && (!MANAGED_TYPE.test(subject) || CHILD.test(subject))) return undefined;
    throw new UserError(`The event's subject is not a usable resource id: ${scope}.`);
  }
  if (scope.level === 'resourceGroup') return deleted ? { look: 'everywhere' } : undefined;
  const resource = tryResourceId(scope.id);
  if (typeof resource === 'string') return undefined;
  const at = Date.parse(textOf(event.eventTime) ?? textOf(event.time) ?? '');
  const hint: Hint = { look: 'resource', id: scope.id, deleted, at: Number.isNaN(at) ? undefined : at };
  // A notification follows the state of an id, where Resource Manager's own event follows a request to delete.
  if (/\.Deleted$/i.test(type)) hint.mayHaveMoved = true;
  return onlyTags && typeOf(resource.type).taggedByRolecall ? { ...hint, by } : hint;
}

/** A message's body. The host hands over most already parsed, and JSON can nest too deeply to be written back. */
export function bytesOf(message: unknown): Buffer {
  if (typeof message === 'string') return Buffer.from(message);
  if (message instanceof Uint8Array) return Buffer.from(message);
  try {
    return Buffer.from(JSON.stringify(message) ?? '');
  } catch {
    return Buffer.from('(nested too deeply to copy)');
  }
}

function parseJson(bytes: Buffer): unknown {
  if (bytes.length > MAX_MESSAGE_BYTES) throw new UserError('The message is larger than the limit of 1 MiB.');
  const text = legacyHookDecode(bytes);
  if (text.trim() === '') throw new UserError('The message is empty.');
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold personal data.
    const position = /at position (\d+)/.exec((error as Error).message)?.[1];
    const where = position ? `, from line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw new UserError(`The message is not JSON${where}.`);
  }
}

/** Takes one event or an array, as bytes, text or parsed JSON. Throws a UserError if it is not events. */
export function parseEvents(message: unknown): Hint[] {
  return [parseJson(bytesOf(message))].flat().flatMap((event) => hintOf(objectOf(event)) ?? []);
}

/** Returns the hints, or the reason that the message is bad. */
export function tryEvents(message: unknown): Hint[] | string {
  try {
    return parseEvents(message);
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

/** Drops the hints about other types, such as a machine's disks and extensions, which far outnumber the rest. */
export function aboutTypes(hints: Hint[], types: Iterable<TypeName>): Hint[] {
  const named = new Set(types);
  return hints.filter((hint) => hint.look !== 'resource' || named.has(parseResourceId(hint.id).type));
}

export interface Named {
  resourceIds: string[];
  /** The keys of those that every event called deleted. Waiting for them to show up would be pointless. */
  deleted: string[];
  /** The keys of those that only some did. An earlier resource of that name may have left something. */
  rebuilt: string[];
  /** The keys of those whose deletion may have been a move. */
  mayHaveMoved: string[];
  /** When the earliest event happened. */
  eventAt?: number;
}

export function resourcesIn(hints: Hint[]): Named {
  const named = new Map<string, { id: string; deleted: boolean }>();
  const everDeleted = new Set<string>();
  let eventAt: number | undefined;
  for (const hint of hints) {
    if (hint.look !== 'resource') continue;
    const key = keyOf(hint.id);
    named.set(key, { id: hint.id, deleted: hint.deleted && (named.get(key)?.deleted ?? true) });
    if (hint.deleted) everDeleted.add(key);
    if (hint.at !== undefined) eventAt = Math.min(eventAt ?? hint.at, hint.at);
  }
  const resourceIds = [...named.values()].map(({ id }) => id);
  const [deleted = [], rebuilt = []] = [true, false].map((always) =>
    [...everDeleted].filter((key) => named.get(key)?.deleted === always),
  );
  const mayHaveMoved = hints.flatMap((hint) => (hint.look === 'resource' && hint.mayHaveMoved ? keyOf(hint.id) : []));
  return { resourceIds, deleted, rebuilt, mayHaveMoved, eventAt };
}
