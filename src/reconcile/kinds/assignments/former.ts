/** Whether a resource's move or retag can be why it would lose a grant, when the policy may have changed as well. Pure. */
import { keyOf } from '../../../azure/ids.ts';
import type { Resource } from '../../../azure/resources.ts';
import { ruleNamed } from '../../../policy/match.ts';
import { tagChoices, tryFill, withTags } from '../../../policy/placeholders.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import type { CurrentAssignment } from './ownership.ts';

/** While its rule matches, a change of the holder can only lead one of that rule's scopes away from the old target. */
export function isUnexplained(snapshot: Snapshot, old: CurrentAssignment, holder: Resource): boolean {
  const rule = ruleNamed(snapshot.policy, old.mark?.fields.rule);
  if (!rule || !snapshot.rulesFor(holder).matched.includes(rule)) return false;
  const leadsThere = (scope: string, resource: Resource): boolean =>
    keyOf(tryFill(scope, resource, rule) ?? '') === keyOf(old.scope);
  const former = { ...holder, ...old.resource };
  return !rule.grants.some(
    ({ scope }) =>
      !leadsThere(scope, holder) &&
      withTags(scope, tagChoices(scope, rule.match)).some((each) => leadsThere(each, former)),
  );
}
