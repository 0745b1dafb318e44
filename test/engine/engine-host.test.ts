import { describe, expect, it, onTestFinished } from 'vitest';
import { describeHostContract } from '../hosts/contract.ts';
import { buildFixture, client, instanceOf, runScript } from '../hosts/fixture.ts';
import { QUICK_RECOVERY, startEngineHost } from './host.ts';

describeHostContract('the real engine', (root) => startEngineHost({ root, durableTask: QUICK_RECOVERY }));

describe('the engine rig', () => {
  const root = buildFixture();
  const readSetting = { do: 'call', name: 'setting' };

  async function start(setting) {
    const host = await startEngineHost({ root, env: { FIXTURE_SETTING: setting }, durableTask: QUICK_RECOVERY });
    onTestFinished(() => host.stop());
    return host;
  }

  it('keeps two rigs apart', async () => {
    const hosts = await Promise.all([start('one'), start('two')]);
    await Promise.all(hosts.map((host) => runScript(host, readSetting)));
    const outputs = await Promise.all(hosts.map(async (host) => (await host.instances()).map(({ output }) => output)));
    expect(outputs).toEqual([[['one']], [['two']]]);
  });

  it('keeps storage through a kill, and restarts with new settings', async () => {
    const host = await start('old');
    const id = await client(host, 'start', { input: [readSetting, { do: 'sleep', ms: 10_000 }, readSetting] });
    await expect.poll(async () => (await instanceOf(host, id)).history.length, { timeout: 10_000 }).toBe(8);
    await host.kill();
    await expect(host.fireTimer()).rejects.toThrow('The Node worker ended (SIGKILL)');
    await host.restart({ FIXTURE_SETTING: 'new' });
    await host.settled();
    expect((await instanceOf(host, id)).output).toEqual(['old', expect.any(Number), 'new']);
  });

  it('counts storage operations', async () => {
    const host = await start('');
    const work = ({ all, queuePolls }) => all - queuePolls;
    const before = host.storageOperations();
    await runScript(host, ...Array.from({ length: 10 }, () => readSetting));
    expect(work(host.storageOperations()) - work(before)).toBeGreaterThan(50);
    expect(host.storageOperations().queuePolls).toBeGreaterThan(before.queuePolls);
  });

  it('says why the engine refuses its settings', async () => {
    const durableTask = { storageProvider: { partitionCount: 0 } };
    await expect(startEngineHost({ root, durableTask })).rejects.toThrow(/PartitionCount must be/);
  });
});
