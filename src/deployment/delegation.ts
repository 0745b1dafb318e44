/** The condition that narrows Role Based Access Control Administrator to the policy's roles and to service principals. */
import { UserError } from '../user-error.ts';

const ASSIGNMENTS = 'Microsoft.Authorization/roleAssignments';
const MAX_CONDITION_LENGTH = 8 * 1024;

/** A write is judged by the request's body, and a deletion by the assignment that exists. */
const SOURCES = { write: '@Request', delete: '@Resource' } as const;

export type Verb = keyof typeof SOURCES;

/** The lower-case GUIDs of the roles whose assignments may be written, and deleted. */
export type Delegation = Record<Verb, string[]>;

export const VERBS = Object.keys(SOURCES) as Verb[];

export const actionOf = (verb: Verb): string => `${ASSIGNMENTS}/${verb}`;

function half(verb: Verb, roles: string[]): string {
  const otherAction = `(!(ActionMatches{'${actionOf(verb)}'}))`;
  if (roles.length === 0) return `(${otherAction})`;
  const attribute = (name: string): string => `${SOURCES[verb]}[${ASSIGNMENTS}:${name}]`;
  const role = `${attribute('RoleDefinitionId')} ForAnyOfAnyValues:GuidEquals {${roles.join(', ')}}`;
  const principal = `${attribute('PrincipalType')} ForAnyOfAnyValues:StringEqualsIgnoreCase {'ServicePrincipal'}`;
  return `(${otherAction} OR (${role} AND ${principal}))`;
}

/** Empty when there is nothing to delegate. */
export function conditionFor(delegation: Delegation): string {
  if (VERBS.every((verb) => delegation[verb].length === 0)) return '';
  const condition = VERBS.map((verb) => half(verb, delegation[verb])).join(' AND ');
  if (condition.length <= MAX_CONDITION_LENGTH) return condition;
  throw new UserError(
    `${delegation.delete.length} roles do not fit in Azure's limit of 8 KB for a condition. Split the policy between two owners.`,
  );
}

/** Reads the lists of roles, as `conditionFor` and the portal write them. Any other clause is taken to hold. */
export function conditionAllows(condition: string, verb: Verb, guid: string): boolean {
  const text = condition.toLowerCase().replace(/\s/g, '');
  if (text.split('and').some((part) => part === half(verb, []).toLowerCase())) return false;
  const lists = text.matchAll(/(@\w+)\[[^\]]*:roledefinitionid\][\w:]*guid(not)?equals\{([^}]*)\}/g);
  return [...lists]
    .filter(([, source]) => source === SOURCES[verb].toLowerCase())
    .every(([, , negated, roles = '']) => roles.includes(guid) !== Boolean(negated));
}
