/** Which rules match a resource. Whether the resource lies within `scopes` is a separate question. */
import { isManagementGroup, keyOf, type ResourceId } from '../azure/ids.ts';
import { oncePer } from '../once.ts';
import { compileGlob } from './glob.ts';
import type { Candidate, Hierarchy, Policy, Rule, Verdict } from './model.ts';
import { holds } from './places.ts';
import { placesOf, RuleIndex } from './rule-index.ts';
import { foldTag } from './tags.ts';

const lower = (text: string): string => text.toLowerCase();

const indexOf = oncePer((policy: Policy) => new RuleIndex(policy.rules));

const namesOf = oncePer(({ match }: Rule) => (match.names ?? ['*']).map(lower).map(compileGlob));

const tagsOf = oncePer(({ match }: Rule) =>
  match.tags.map(([key, values]) => {
    const allowed = new Set(values.map(foldTag));
    const lowerKey = lower(key);
    const fits = ({ tags }: Candidate): boolean => allowed.has(foldTag(tags.get(lowerKey) ?? ''));
    return { key, values, fits };
  }),
);

function nameFits(rule: Rule, id: ResourceId): boolean {
  const name = lower(id.name);
  return namesOf(rule).some((glob) => glob(name));
}

function placeFits(rule: Rule, id: ResourceId, hierarchy: Hierarchy): Verdict {
  return holds(placesOf(rule), id.subscriptionId, lower(id.resourceGroup), hierarchy);
}

function idFits(rule: Rule, id: ResourceId, hierarchy: Hierarchy): Verdict {
  return rule.match.types.includes(id.type) && nameFits(rule, id) ? placeFits(rule, id, hierarchy) : 'no';
}

/**
 * `undecided` rules would match but for a management group that could not be read.
 * Work is remembered per policy and hierarchy, so neither may change once it has been passed here.
 */
export function matchRules(
  policy: Policy,
  candidate: Candidate,
  hierarchy: Hierarchy,
): { matched: Rule[]; undecided: Rule[] } {
  const matched: Rule[] = [];
  const undecided: Rule[] = [];
  for (const rule of indexOf(policy).shortlist(candidate, hierarchy)) {
    if (!tagsOf(rule).every(({ fits }) => fits(candidate))) continue;
    const verdict = idFits(rule, candidate, hierarchy);
    if (verdict !== 'no') (verdict === 'yes' ? matched : undecided).push(rule);
  }
  return { matched, undecided };
}

/** Every reason that the rule does not match; none when it does. */
export function whyNot(rule: Rule, candidate: Candidate, hierarchy: Hierarchy): string[] {
  const { types, names = [], in: places } = rule.match;
  const anyOf = (choices: string[]): string => choices.join(' or ');
  const reasons: string[] = [];
  if (!types.includes(candidate.type)) reasons.push(`its type is ${candidate.type}, not ${anyOf(types)}`);
  const placed = placeFits(rule, candidate, hierarchy);
  if (placed === 'no') reasons.push(`it is not in ${anyOf(places)}`);
  if (placed === 'unknown') {
    const unread = places.filter((place) => isManagementGroup(place) && !hierarchy.has(keyOf(place)));
    reasons.push(`it may be in ${anyOf(unread)}, which could not be read`);
  }
  if (!nameFits(rule, candidate)) reasons.push(`its name does not fit ${anyOf(names)}`);
  for (const { key, values } of tagsOf(rule).filter(({ fits }) => !fits(candidate))) {
    const actual = candidate.tags.get(lower(key));
    const wanted = anyOf(values.map((value) => JSON.stringify(value)));
    reasons.push(
      actual === undefined
        ? `it has no tag ${key}, which must be ${wanted}`
        : `its tag ${key} is ${JSON.stringify(actual)}, not ${wanted}`,
    );
  }
  return reasons;
}

/** Whether some set of tags could make the resource match. */
export function mayMatch(rule: Rule, id: ResourceId, hierarchy: Hierarchy): boolean {
  return idFits(rule, id, hierarchy) !== 'no';
}

/** Whether anything in the subscription could match. */
export function reaches(rule: Rule, subscriptionId: string, hierarchy: Hierarchy): boolean {
  return holds(placesOf(rule), lower(subscriptionId), undefined, hierarchy) !== 'no';
}
