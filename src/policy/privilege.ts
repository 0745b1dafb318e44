/** Which roles would let their holder act as another identity, or change what governs one. */
import type { Permissions } from '../azure/roles.ts';
import { typeOf, type TypeName } from '../azure/types.ts';
import { compileGlob, type Glob } from './glob.ts';
import { quote } from './problems.ts';
import { SENSITIVE_ACTIONS, SENSITIVE_DATA_ACTIONS } from './sensitive-actions.ts';

/** Privileged whatever `notActions` takes away, as with Contributor. */
const BLANKET = new Set(['*', '*/write', '*/delete']);

const SENSITIVE_KEYS = new Set(SENSITIVE_ACTIONS.map((action) => action.toLowerCase()));

/**
 * The common ones, so that `validate` catches them offline. All others are judged by their actions in Azure.
 * A name added here would stop every policy that grants it from loading.
 */
const PRIVILEGED_BUILT_INS = Object.entries({
  Owner: '8e3af657-a8ff-443c-a75c-2fe8c4bcb635',
  Contributor: 'b24988ac-6180-42a0-ab88-20f7382dd24c',
  'User Access Administrator': '18d7d88d-d35e-4fb5-a5c3-7773c20a72d9',
  'Role Based Access Control Administrator': 'f58310d9-a9f6-439a-9e8d-f62e7b41a168',
  'Virtual Machine Contributor': '9980e02c-c2be-4d73-94e8-173b1dc7cf3c',
  'Tag Contributor': '4a9ae827-6dc8-4573-8ac7-8239d42aa03f',
});

const BY_NAME_OR_GUID = new Map(
  PRIVILEGED_BUILT_INS.flatMap(([name, guid]) => [name.toLowerCase(), guid].map((key) => [key, name] as const)),
);

/** The name of the well-known privileged role that has this name or GUID. */
export function privilegedBuiltIn(role: string): string | undefined {
  return BY_NAME_OR_GUID.get(role.toLowerCase());
}

/** In Azure a `*` between two slashes also stands for no segment at all. */
function compileActions(patterns: string[]): Glob {
  const globs = patterns
    .map((pattern) => pattern.trim().toLowerCase())
    .flatMap((pattern) => [...new Set([pattern, pattern.replace('/*/', '/')])])
    .map(compileGlob);
  return (action) => globs.some((covers) => covers(action));
}

/** What a block takes away, it takes only from itself, as in Azure. */
function allowedBy(permissions: Permissions[], plane: 'control' | 'data'): (action: string) => boolean {
  const blocks = permissions.map((block) => ({
    given: compileActions(plane === 'data' ? block.dataActions : block.actions),
    taken: compileActions(plane === 'data' ? block.notDataActions : block.notActions),
  }));
  return (action) => {
    const key = action.toLowerCase();
    return blocks.some(({ given, taken }) => given(key) && !taken(key));
  };
}

export function allows(permissions: Permissions[], action: string, plane: 'control' | 'data' = 'control'): boolean {
  return allowedBy(permissions, plane)(action);
}

/** Whether the action makes a role privileged, whatever the policy matches. */
export function isSensitive(action: string): boolean {
  return SENSITIVE_KEYS.has(action.toLowerCase());
}

/**
 * The action that makes a role privileged, if one does. `matched` are the types that the policy matches (`typesIn`):
 * whoever can write one of those can change which rules it meets.
 */
export function privilegeOf(permissions: Permissions[], matched: readonly TypeName[] = []): string | undefined {
  const writes = matched.map((type) => `${typeOf(type).armType}/write`);
  return (
    permissions.flatMap(({ actions }) => actions).find((action) => BLANKET.has(action.trim().toLowerCase())) ??
    [...SENSITIVE_ACTIONS, ...writes].find(allowedBy(permissions, 'control')) ??
    SENSITIVE_DATA_ACTIONS.find(allowedBy(permissions, 'data'))
  );
}

/** The one wording of the refusal, as the fields of a finding. `action` is absent for a role known only by its name. */
export function privilegedRefusal(
  role: string,
  action: string | undefined,
  rule?: string,
): { code: 'PrivilegedRole'; message: string; remedy: string } {
  const cause = `${quote(role)} is a privileged role${action ? `, as it allows ${action}` : ''}.`;
  return {
    code: 'PrivilegedRole',
    message: rule === undefined ? cause : `In rule ${rule}, ${cause}`,
    remedy: 'Choose a narrower role, or add "privileged: true" to this grant.',
  };
}
