import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeEach, describe, expect, test } from 'vitest';
import { MAX_MESSAGE_BYTES, tryEvents } from '../src/azure/events.ts';
import { parseResourceId, toPath, tryResourceId, tryScope } from '../src/azure/ids.ts';
import { UserError } from '../src/user-error.ts';
import { useLocalApp } from './rigs/app.ts';
import { ASSIGNMENT_DELETED, MACHINE, PLANTED, resourceEvent, SCALE_SET, SCHEMAS, SHAPES } from './rigs/events.ts';
import { GROUP, on, SUB, useTenant, vm, WEB } from './rigs/tenant.ts';

const tenant = useTenant();
const BYSTANDER = vm('web-2');
const ALL = [MACHINE, SCALE_SET, BYSTANDER];

/** The resources that an event of this kind should lead to, of those that the tenant holds. */
const reachedBy = (asks: string) => ALL.filter((id) => asks === 'sweep' || asks === id);
const inBothSchemas = (asks: string) =>
  SHAPES.filter((shape) => shape.asks === asks).flatMap(({ build }) => SCHEMAS.map(build));

function ofSize(bytes: number) {
  const event = { ...resourceEvent({ subject: MACHINE }), padding: '' };
  return { ...event, padding: 'x'.repeat(bytes - JSON.stringify(event).length) };
}

beforeEach(() => {
  for (const id of ALL) tenant.sim.put(id, WEB);
});

describe.each(['Service Bus', 'Event Grid'])('the %s trigger', (trigger) => {
  const app = useLocalApp(tenant);
  const granted = () => ALL.filter((id) => tenant.held(tenant.sim.principals(id).principalId).length > 0);

  async function deliver(message: unknown) {
    await (trigger === 'Event Grid' ? app.host.sendEventGrid(message) : app.host.sendServiceBus([message]));
    await app.host.settled();
    return app.host.instances();
  }

  test.each(SHAPES.filter(({ asks }) => asks !== 'nothing'))('acts on $name', async ({ asks, deleted, build }) => {
    for (const schema of SCHEMAS) {
      const before = (await app.host.instances()).length;
      const [run] = (await deliver(build(schema))).slice(before);
      const input = run?.input as any;
      expect(input.resourceIds?.map((id: string) => id.toLowerCase()) ?? ['sweep']).toEqual([asks.toLowerCase()]);
      expect(input.deleted ?? []).toEqual(deleted ? [asks.toLowerCase()] : []);
      // Even an event that calls it deleted is only a hint: the resource lives, so it gets its role.
      expect(granted()).toEqual(reachedBy(asks));
    }
    const traces = JSON.stringify([app.host.logs, await app.host.instances()]);
    for (const planted of PLANTED) expect(traces).not.toContain(planted);
  });

  test('starts no run and asks Azure nothing for children and unrelated resources', async () => {
    for (const event of inBothSchemas('nothing')) expect(await deliver(event), event.subject).toEqual([]);
    expect(tenant.sim.requests).toEqual([]);
    expect(app.logged('badMessage')).toEqual([]);
  });

  test('gives an array one run, which names each resource once', async () => {
    const runs = await deliver([MACHINE, SCALE_SET, 'nothing'].flatMap(inBothSchemas));
    expect(runs.map(({ input }: any) => [input.resourceIds.length, input.deleted])).toEqual([[2, []]]);
    expect(granted()).toEqual([MACHINE, SCALE_SET]);
  });

  test('revokes after a change of tags alone', async () => {
    const { principalId } = tenant.sim.principals(MACHINE);
    await deliver(resourceEvent({ subject: MACHINE }));
    expect(tenant.held(principalId)).toEqual([on('Reader', GROUP)]);
    tenant.sim.retag(MACHINE, { role: 'db' });
    await deliver(resourceEvent({ subject: MACHINE, operation: 'Microsoft.Resources/tags/write' }));
    expect(tenant.held(principalId)).toEqual([]);
  });

  test('asks for no sweep when the app itself deleted an assignment', async () => {
    const by = tenant.sim.caller('app').objectId.toUpperCase();
    for (const schema of SCHEMAS)
      expect(await deliver(resourceEvent({ ...ASSIGNMENT_DELETED, by }, schema))).toEqual([]);
  });

  test('takes a message of 1 MiB, and refuses one a byte longer', async () => {
    expect(await deliver(ofSize(MAX_MESSAGE_BYTES + 1))).toEqual([]);
    expect(app.logged('badMessage')).toMatchObject([{ reason: 'The message is larger than the limit of 1 MiB.' }]);
    await deliver(ofSize(MAX_MESSAGE_BYTES));
    expect(granted()).toEqual([MACHINE]);
  });
});

describe('plan --event', () => {
  function plan(content: unknown) {
    writeFileSync(join(tenant.folder, 'event.json'), Buffer.isBuffer(content) ? content : JSON.stringify(content));
    return tenant.cli(['plan', '--event', 'event.json', '--output', 'json']);
  }

  async function expectPlanFor(asks: string, content: unknown) {
    const { code, json, stdout, stderr } = await plan(content);
    expect(code, stderr).toBe(0);
    expect(json.changes.map(({ resource }: any) => resource.toLowerCase()).sort()).toEqual(
      reachedBy(asks)
        .map((id) => id.toLowerCase())
        .sort(),
    );
    for (const planted of PLANTED) expect(stdout + stderr).not.toContain(planted);
  }

  test.each(SHAPES.filter(({ asks }) => asks !== 'nothing').map((shape, index) => ({ ...shape, index })))(
    'plans for $name',
    ({ asks, build, index }) => expectPlanFor(asks, build(SCHEMAS[index % 2]!)),
  );

  test('plans for an array in both schemas', () => expectPlanFor(MACHINE, inBothSchemas(MACHINE)));

  test('plans nothing, rather than everything, for events that name nothing of ours', async () => {
    await expectPlanFor('nothing', inBothSchemas('nothing'));
    await expectPlanFor('nothing', []);
    expect(tenant.sim.requests).toEqual([]);
  });

  test.each(['utf8', 'utf16le'] as const)('reads a %s file with a byte order mark', (encoding) =>
    expectPlanFor(MACHINE, Buffer.from(`\ufeff${JSON.stringify(resourceEvent({ subject: MACHINE }))}\r\n`, encoding)),
  );

  test.each([
    ['too large', ofSize(MAX_MESSAGE_BYTES + 1), 'larger than the limit of 1 MiB'],
    ['cut short', Buffer.from(JSON.stringify(resourceEvent({ subject: MACHINE })).slice(0, -9)), 'not JSON'],
    ['empty', Buffer.from('\r\n'), 'is empty'],
    ['left with a last comma', Buffer.from('{\n  "id": 1,\n}'), 'not JSON, from line 3'],
    ['no event', { name: PLANTED[0] }, 'not an Event Grid event'],
    ['about a bad id', resourceEvent({ subject: `${MACHINE}?x=1` }), 'not a usable resource id'],
  ])('refuses a file that is %s, in one line', async (_name, content, reason) => {
    const { code, stdout, stderr } = await plan(content);
    expect([code, stdout]).toEqual([1, '']);
    expect(stderr).toMatch(new RegExp(`^event.json: .*${reason}.*\\n$`));
    expect(tenant.sim.requests).toEqual([]);
  });
});

describe('whatever the input', () => {
  const RUNS = { seed: 20_260_504, numRuns: 3000 };
  const awkward = fc.constantFrom(...'/ // . .. ? # % %2e %2F \\ @ : ; & = + é İ ． \ud800 \t \n \0'.split(' '), ' ');
  const segment = fc.oneof(
    fc.stringMatching(/^[\w().-]{1,8}$/),
    fc.array(fc.oneof(awkward, fc.string({ unit: 'binary', maxLength: 2 })), { maxLength: 3 }).map((s) => s.join('')),
  );
  const spliced = fc
    .tuple(fc.nat(MACHINE.length), fc.nat(3), segment)
    .map(([at, cut, text]) => MACHINE.slice(0, at) + text + MACHINE.slice(at + cut));
  const ids = fc.oneof(
    fc.tuple(segment, segment).map(([name, group]) => vm(name, `${SUB}/resourceGroups/${group}`)),
    segment.map((name) => `/providers/Microsoft.Management/managementGroups/${name}`),
    spliced,
    segment,
  );

  test('an id is accepted or refused with a UserError', () => {
    fc.assert(
      fc.property(ids, (text) => {
        if (typeof tryResourceId(text) === 'string') expect(() => parseResourceId(text)).toThrow(UserError);
        else expect(parseResourceId(parseResourceId(text).id)).toEqual(parseResourceId(text));
      }),
      RUNS,
    );
  });

  test("an accepted id cannot change a URL's origin, query or segments", () => {
    let accepted = 0;
    fc.assert(
      fc.property(ids, (text) => {
        const scope = tryScope(text);
        if (typeof scope === 'string') return;
        accepted++;
        const url = new URL(`https://arm.invalid${toPath(scope.id)}?api-version=1`);
        expect([url.origin, url.search, url.hash]).toEqual(['https://arm.invalid', '?api-version=1', '']);
        expect(url.pathname.split('/').map(decodeURIComponent)).toEqual(scope.id.split('/'));
      }),
      RUNS,
    );
    expect(accepted).toBeGreaterThan(RUNS.numRuns / 10);
  });

  test('a message gives a reason or hints with usable ids, and never its personal data', () => {
    const fields = ['type', 'eventType', 'subject', 'data', 'time', 'eventTime'];
    const dataFields = ['resourceUri', 'resourceInfo', 'operationName', 'claims'];
    const damaged = fc
      .tuple(
        fc.constantFrom(...SHAPES),
        fc.constantFrom(...SCHEMAS),
        fc.constantFrom(...fields, ...dataFields),
        fc.oneof(ids, fc.jsonValue()),
      )
      .map(([{ build }, schema, field, value]) => {
        const event = build(schema);
        (fields.includes(field) ? event : event.data)[field] = value;
        return event;
      });
    const cutShort = fc.tuple(damaged, fc.nat(900)).map(([event, end]) => JSON.stringify(event).slice(0, end));
    const messages = fc.oneof(damaged, fc.array(damaged, { maxLength: 3 }), cutShort, fc.jsonValue(), fc.uint8Array());
    fc.assert(
      fc.property(messages, (message) => {
        const parsed = tryEvents(message);
        for (const planted of PLANTED) expect(JSON.stringify(parsed)).not.toContain(planted);
        for (const hint of typeof parsed === 'string' ? [] : parsed) {
          if (hint.look === 'resource') expect(tryResourceId(hint.id)).toMatchObject({ id: hint.id });
        }
      }),
      RUNS,
    );
  });
});
