import { expect, it } from 'vitest';
import { causeOf, explain } from '../../../src/reconcile/guard/cause.ts';
import { BASIS, NOW, rule, vm } from '../builder.ts';

const about = (more) => ({ fate: 'living', holder: vm(), rule: rule(), basis: BASIS, now: NOW, ...more });
const tagged = (tags) => ({ holder: vm('a', { tags }) });

it.each([
  ['nothing about the resource changed', {}, 'policy'],
  ['the rule was removed', { rule: undefined }, 'policy'],
  ['a tag that the rule ignores changed', tagged({ role: 'web', team: 'x' }), 'policy'],
  ["only the case of the tag's value changed", tagged({ role: 'WEB' }), 'policy'],
  ['the tag changed', tagged({ role: 'db' }), 'resource'],
  ['the tag was removed', tagged({}), 'resource'],
  ['it moved', { fate: 'moved' }, 'resource'],
  ['it moved, which would not have taken it', { fate: 'moved', unexplained: true }, 'policy'],
  ['it lost its identity, while its rule matches', { fate: 'unidentified', unexplained: true }, 'resource'],
  ['it lost its identity', { fate: 'unidentified' }, 'resource'],
  ["the tag changed under the first release's mark", { ...tagged({}), basis: undefined }, 'policy'],
  ["it moved under the first release's mark", { fate: 'moved', basis: undefined }, 'policy'],
  ['it is quarantined', { ...tagged({ 'rolecall-quarantine': 'false' }), basis: undefined }, 'quarantine'],
  ['the rule expires now', { rule: rule('web', { expires: NOW }), basis: undefined }, 'expiry'],
  ['the rule expires later', { rule: rule('web', { expires: NOW + 1 }) }, 'policy'],
  ['this run made it', { ownWrite: true, basis: undefined }, 'undo'],
])('the cause when %s', (_, more, cause) => expect(causeOf(about(more))).toBe(cause));

it.each([
  ['quarantine', 'living', false, 'quarantined'],
  ['expiry', 'living', false, 'rule web has expired'],
  ['resource', 'moved', false, `moved to ${vm().id}`],
  ['resource', 'unidentified', true, 'lost its identity'],
  ['resource', 'living', false, 'no rule matches'],
  ['policy', 'living', true, 'no rule asks for it'],
])('explains %s of a resource that is %s', (cause, fate, matched, text) =>
  expect(explain(cause, about({ fate }), matched)).toContain(text),
);
