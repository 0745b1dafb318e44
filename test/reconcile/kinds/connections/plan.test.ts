import { describe, expect, it } from 'vitest';
import { plan } from '../../../../src/reconcile/kinds/connections/plan.ts';
import { cluster, DENIED, DOWN, finding, saying, SUB2 } from '../../builder.ts';
import { CERT, connecting, edit, endpoint, given, LAB, moved, SHOP, TOKEN } from './builder.ts';

const [k, j] = [cluster(), cluster('j')];
const KEY = 'connection shop aks-k';
const planned = (endpoints, seen) => plan(...given(endpoints, seen));
const being = (state, host = 'k.example') => ({ listed: [cluster('k', { cluster: { state, host } })] });
const setUp = (state, more) => endpoint({ isReady: false, operationStatus: { state }, ...more });
const begun = { current: { unfinished: new Map([['e1', { why: 'as begun' }]]) } };
const secret = (fault, dryRun) => ({ secrets: { [TOKEN]: fault }, current: { dryRun } });

describe('a desired connection', () => {
  const config = edit({ auth: { type: 'kubeconfig', kubeconfig: TOKEN, context: 'admin' } });
  it.each([
    ['is not there', [], {}, 'create', 'rule web'],
    ['is not there, and the cluster is upgrading', [], being('Upgrading'), 'create', 'rule web'],
    ['was pointed elsewhere', [endpoint({ url: 'https://x', name: 'old' })], {}, 'update', 'it differs in url, name'],
    ['has another context', [endpoint()], config, 'update', saying('clusterContext')],
    ['had a context', [endpoint({ mark: { context: 'admin' } })], {}, 'update', 'it differs in clusterContext'],
    ["has another rule's mark", [endpoint({ mark: { rule: 'old' } })], {}, 'update', 'it differs in its mark'],
    [
      'records a limit that its rule has given up',
      [endpoint({ mark: { limit: '0' } })],
      {},
      'update',
      'it differs in its mark',
    ],
    ["has the first release's mark", [endpoint({ mark: { tags: undefined } })], {}, 'update', 'it differs in its mark'],
    ['has a rotated secret', [endpoint()], { secrets: { [CERT]: ['c2'] } }, 'update', `${CERT} has another version`],
    ['records no version', [endpoint({ mark: { secrets: 't1' } })], {}, 'update', saying(CERT)],
    [
      'failed, and its cluster moved',
      [setUp('Failed')],
      { listed: [moved] },
      'update',
      `the cluster has moved from ${k.id}; its set-up failed`,
    ],
  ])('is written when it %s', (_, endpoints, seen, action, why) => {
    const holder = seen.listed?.[0] ?? k;
    const change = { action, why, resource: holder.id, scope: SHOP, rule: 'web' };
    const step = { stage: 'grant', key: KEY, holder, change, detail: { does: 'save' } };
    const result = planned(endpoints, seen);
    expect(result).toMatchObject({ steps: [step], findings: [], unchanged: [] });
    expect(result.steps[0].removal).toBeUndefined();
  });

  it.each([
    ['all is in order', {}],
    ['its cluster has failed since', being('Failed')],
    ['its version is among the current ones', { secrets: { [TOKEN]: ['t2', 't1'] } }],
  ])('is left alone when %s', (_, seen) =>
    expect(planned([endpoint()], seen)).toMatchObject({ steps: [], findings: [], unchanged: ['web'] }),
  );

  const early = (level, text, wait) => finding(level, 'ClusterNotReady', text, 'provisioning', wait && { wait });
  const unread = (level, { code }, text = `${TOKEN} could not be read`) => finding(level, code, text);
  it.each([
    ['its cluster is being created', [], being('Creating'), early('waiting', 'state is Creating', 'arrival')],
    ['its cluster is being deleted', [], being('Deleting'), early('skipped', 'state is Deleting')],
    [
      'its cluster has no address',
      [endpoint()],
      { listed: [{ ...k, cluster: undefined }] },
      early('skipped', 'no API server'),
    ],
    ['a secret is refused', [], secret(DENIED, false), unread('failed', DENIED)],
    ['a plan cannot reach the vault', [], secret(DOWN, true), unread('waiting', DOWN)],
    ['a plan may not read a secret', [endpoint()], secret(DENIED, true), unread('note', DENIED, 'cannot tell')],
    [
      'one secret of two stops a plan',
      [],
      { ...secret(DENIED, true), secrets: { [TOKEN]: DENIED, [CERT]: DOWN } },
      { level: 'note' },
      { level: 'waiting' },
    ],
    ['its set-up is under way', [setUp('InProgress')], {}, { code: 'ConnectionPending' }],
    ['the set-up that this run began is under way', [setUp('InProgress')], begun, { code: 'ConnectionPending' }],
    ["its name is someone else's", [endpoint({ description: '' })], {}, { code: 'Conflict' }],
  ])('is not written when %s', (_, endpoints, seen, ...findings) =>
    expect(planned(endpoints, seen)).toMatchObject({ steps: [], findings, unchanged: [] }),
  );

  it('shows in a plan that may not read its secret', () =>
    expect(planned([], secret(DENIED, true))).toMatchObject({ steps: [{ key: KEY }], findings: [{ level: 'note' }] }));

  it.each([
    ['well', endpoint(), []],
    ['badly', setUp('Failed'), [{ code: 'ConnectionFailed' }]],
  ])('is audited once its set-up has ended %s', (_, made, findings) => {
    const step = { stage: 'prepare', key: KEY, change: { why: 'as begun' }, detail: { does: 'finish' } };
    expect(planned([made], begun)).toMatchObject({ steps: [step], findings });
  });

  it('passes from another cluster only as a removal', () => {
    const blocks = finding('skipped', 'NameInUse', `still belongs to ${j.id}`, 'sweep', { resource: k.id });
    const removal = { resource: { key: j.key }, heir: k, blocks, replacements: [] };
    const change = { action: 'update', resource: j.id, rule: 'old', why: `it passes to ${k.id}` };
    const { steps } = planned([endpoint({ url: 'https://j.example', mark: { resource: j.id, rule: 'old' } })]);
    expect(steps).toMatchObject([{ stage: 'revoke', key: KEY, change, removal, detail: { does: 'save' } }]);
  });

  it("passes only after that cluster's new one is made", () => {
    const { steps } = planned([endpoint({ url: 'https://j.example', mark: { resource: j.id } })], { listed: [k, j] });
    expect(steps[0].removal.replacements).toMatchObject([{ key: 'connection shop aks-j' }]);
  });
});

describe('a connection that nothing desires', () => {
  const unmatched = edit({ role: 'db' });
  it('is described for the guard', () => {
    const change = { action: 'delete', resource: k.id, scope: SHOP, rule: 'web', what: 'service connection aks-k' };
    const step = { stage: 'revoke', key: KEY, change, removal: { replacements: [] }, detail: { does: 'delete' } };
    expect(planned([endpoint()], unmatched).steps).toMatchObject([step]);
  });

  it.each([
    ["another round's", endpoint(), { partition: { root: SUB2 } }, []],
    ["another owner's", endpoint({ mark: { owner: 'x', rule: 'db' } }), unmatched, []],
    [
      "the same, under our rule's name",
      endpoint({ mark: { owner: 'x' } }),
      unmatched,
      [finding('note', 'OtherOwner', 'owner x', 'owner')],
    ],
    [
      "the same, of another round's cluster",
      endpoint({ mark: { owner: 'x' } }),
      { ...unmatched, partition: { root: SUB2 } },
      [],
    ],
    ['the same, of no cluster', endpoint({ mark: { owner: 'x', resource: undefined } }), unmatched, []],
    ['the same, and its name is desired', endpoint({ mark: { owner: 'x' } }), {}, [{ code: 'Conflict' }]],
    [
      'hidden',
      endpoint({ data: undefined }),
      unmatched,
      [finding('failed', 'ConnectionHidden', 'aks-k stays', 'Administrator')],
    ],
  ])('stays if it is %s', (_, spare, seen, findings) =>
    expect(planned([spare], seen)).toMatchObject({ steps: [], findings }),
  );

  const old = endpoint({ id: 'e0', name: 'old' });
  const replacementsOf = (endpoints, seen) =>
    planned(endpoints, seen).steps.find(({ change }) => change.action === 'delete').removal.replacements;
  const inLab = { label: `service connection aks-k in ${LAB}`, key: 'connection lab aks-k', wider: false };
  const unmade = [
    { cluster: k, rule: 'web' },
    { cluster: k, rule: 'more' },
    { cluster: j, rule: 'web' },
  ];
  const toLab = edit({ project: 'Lab' });
  const others = endpoint({ url: 'https://j.example', mark: { resource: j.id } });
  it.each([
    ['one in another project', [old], { ...toLab, listed: [j, k] }, [inLab]],
    ["its renamed rule's", [old], { rules: [connecting('next', { project: 'Lab' })] }, [{ ...inLab, guessed: true }]],
    [
      'one that cannot be planned',
      [old],
      { ...edit({ role: 'db' }), current: { unmade } },
      [{ label: 'the service connection of rule web', guessed: false }],
    ],
    ['one that cannot be made', [old], { ...toLab, ...secret(DENIED), listed: [j, k] }, [{ key: undefined }]],
    ['one that is not ready', [old, setUp('InProgress')], {}, [{ key: undefined }]],
    ['one that has failed', [old, setUp('Failed')], {}, [{ key: undefined }]],
    [
      "one whose name is still another cluster's",
      [endpoint({ id: 'e0', name: 'old' }), others],
      {},
      [{ key: undefined }],
    ],
    ['none, when it is there', [old, endpoint()], {}, []],
    ["none of another rule's", [old], { rules: [connecting('web', { role: 'db' }), connecting('more')] }, []],
  ])('waits for %s', (_, endpoints, seen, expected) => expect(replacementsOf(endpoints, seen)).toMatchObject(expected));
});

describe('what the plan tells the run', () => {
  it.each([
    ['hold ours', [endpoint()], { listed: [] }, [SHOP]],
    ["hold another owner's", [endpoint({ mark: { owner: 'x' } })], { listed: [] }, [SHOP]],
    ['are desired', [], edit({ project: 'Lab' }), [LAB]],
    ['could not be listed', [], { listed: [], current: { unlisted: ['x'] } }, ['x']],
  ])('of projects that %s', (_, endpoints, seen, remember) =>
    expect(planned(endpoints, seen).remember).toEqual(remember),
  );

  it('of what exists, where that was seen', () => {
    const { exists, findings } = planned([endpoint(), endpoint({ id: 'e2', name: 'old' })], {
      current: { findings: ['x'] },
    });
    const answers = [
      [KEY, SHOP],
      [`${KEY}2`, SHOP],
      [KEY, 'x'],
    ].map(([key, scope]) => exists(key, { scope }));
    expect([answers, findings]).toEqual([[true, false, undefined], ['x']]);
  });
});
