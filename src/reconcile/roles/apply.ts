/** Writes one custom role. */
import { keyOf } from '../../azure/ids.ts';
import { deleteRole, putRole } from '../../azure/roles.ts';
import { asNote, findingOf, type Outcome, type Step } from '../change.ts';
import type { Round } from '../kind.ts';
import { roleWritten } from './mark.ts';
import type { Detail } from './plan.ts';

export async function apply(
  { arm, input, memos, policy }: Round,
  { change, detail: { role, home } }: Step<Detail>,
): Promise<Outcome> {
  const deletes = change.action === 'delete';
  const fault = await (deletes ? deleteRole(arm, home, role.guid) : putRole(arm, home, role));
  if (!fault) {
    const declared = policy.roles.find(({ name }) => keyOf(name) === keyOf(role.name));
    const final = declared?.assignableScopes.length === role.assignableScopes.length;
    memos.set(roleWritten(role.guid), deletes ? 'deleted' : final ? `final ${policy.hash}` : 'widened');
    return 'done';
  }
  const finding = findingOf(
    fault,
    change.resource,
    `Custom role ${role.name} could not be ${change.action}d (${change.why})`,
  );
  if (fault.status !== 403) return finding;
  // The right to write roles would defeat the condition on the app's other rights, so by default it has none.
  const refused = {
    ...finding,
    remedy: 'Run `rolecall apply` as someone who may write role definitions at all its assignable scopes.',
  };
  return input.source === 'cli' ? refused : asNote(refused);
}
