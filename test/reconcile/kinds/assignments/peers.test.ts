import { expect, it } from 'vitest';
import { laterPeers, peersOf } from '../../../../src/reconcile/kinds/assignments/peers.ts';
import { nameDigest } from '../../../../src/reconcile/mark.ts';
import { grant, policyOf, rule } from '../../builder.ts';

/** Each letter is a rule, and `*` the one that made the grant. */
const rules = (letters) => letters.split('').map((name) => rule(name));
const peers = (all) =>
  peersOf(
    policyOf({ rules: all }),
    all.find(({ name }) => name === '*'),
    grant(),
  );
const digests = (letters) => letters.split('').map(nameDigest).join(' ');

it.each([
  ['itself alone', '*', '*'],
  ['all of a few, in order', 'ab*c', 'ab*c'],
  ['eight on either side', 'abcdefghi*jklmnopqr', 'bcdefghi*jklmnopq'],
])('a mark names %s', (_, policy, named) => expect(peers(rules(policy))).toBe(digests(named)));

it('a mark names each rule that gives its role once, however that is capitalised', () => {
  const all = [rule('a', { grants: [grant('READER'), grant()] }), rule('b', { grants: [grant('Writer')] }), rule('*')];
  expect(peers(all)).toBe(digests('a*'));
});

it.each([
  ['if all have room', 'abcdefg', 'abcdefg*z'],
  ['and none of them if not', 'abcdefgh', '*z'],
])('a mark names the rules whose role may be its own under a GUID, %s', (_, letters, named) => {
  const grants = [grant('7f951dda-4ed3-4680-a7ca-43fe172d538d')];
  expect(peers([...letters.split('').map((name) => rule(name, { grants })), ...rules('*z')])).toBe(digests(named));
});

const LONG = 'abcdefghi*jklmnopqr';
it.each([
  ['none, if it was only removed', 'a*b', 'ab', ''],
  ['one in its place', 'a*b', 'axb', 'x'],
  ['one anywhere among a few', 'a*b', 'xbay', 'xy'],
  ['none of many, if it was only removed', LONG, 'abcdefghijklmnopqr', ''],
  ['those near it among many', LONG, 'uabvcdefghiwjklmnopxqyr', 'vwx'],
  ['those before it, if it was near the start', 'a*jklmnopqr', 'xajklmnopqry', 'x'],
  ['those after it, if it was near the end', 'abcdefghi*j', 'xabcdefghijy', 'y'],
  ['the first eight, if it stood alone', '*', 'abcdefghi', 'abcdefgh'],
  ['eight on either side of where it stood', '1*2', 'abcdefghi12jklmnopqr', 'cdefghijklmnop'],
  ['eight before the next, if it was the first', '*2', 'abcdefghi2', 'bcdefghi'],
  ['all, if a full side and the rest are gone', '12345678*', 'abcdefghi', 'abcdefghi'],
  ['all on a side whose rules are gone', LONG, 'axjklmnopqr', 'ax'],
  ['all, if the sides have changed places', LONG, 'xjklmnopqbcdefghiy', 'xy'],
])('the later peers are %s', (_, before, after, later) => {
  const fields = { rule: '*', peers: peers(rules(before)) };
  expect(laterPeers(rules(after), { fields })).toEqual(rules(later));
});

it('all are later than a mark that names none', () =>
  expect(laterPeers(rules('ab'), { fields: { rule: '*' } })).toEqual(rules('ab')));
