import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { options } from '../options.ts';
import type { Tenant } from '../tenant.ts';

const PRELOADS = ['test/rigs/loopback-only.cjs', 'bench/subjects/peak-memory.cjs'];

let profiles = 0;

function profileFlags({ rowName }: Tenant) {
  if (!options.profile) return [];
  const name = `${rowName.replace('/', '-')}-${++profiles}.cpuprofile`;
  return ['--cpu-prof', `--cpu-prof-dir=${resolve(options.profile)}`, `--cpu-prof-name=${name}`];
}

/** Runs Rolecall in a process of its own. `ended` rejects unless it exits with 0. */
export function startNode(tenant: Tenant, args: string[], ipc = false) {
  const flags = [...PRELOADS.map((path) => `--require=${resolve(path)}`), ...profileFlags(tenant)];
  const stdio = ['ignore', 'pipe', 'pipe', 'pipe', ...(ipc ? ['ipc'] : [])];
  const child = spawn(process.execPath, [...flags, ...args], { env: tenant.env(), stdio });
  const outputs = child.stdio.slice(1, 4).map((stream) => text(stream));
  const ended = Promise.all([once(child, 'exit'), ...outputs]).then(([[code, signal], stdout, stderr, peakKb]) => {
    if (code !== 0) throw new Error(`it exited with ${signal ?? code}: ${(stderr + stdout).slice(-600)}`);
    return { stdout, peakMb: Number(peakKb) / 1024 };
  });
  return { child, ended };
}

/** Runs the built CLI, whose output must name the `mentioned` machines. */
export async function cli(tenant: Tenant, args: string[], mentioned: { id: string }[] = []) {
  const { child, ended } = startNode(tenant, ['dist/cli/rolecall.js', ...args]);
  tenant.onClose(() => child.kill());
  const { stdout, peakMb } = await ended;
  const names = new Set(stdout.match(/\bvm-\d+/g));
  const absent = mentioned.filter(({ id }) => !names.has(id.split('/').at(-1)));
  if (absent.length > 0) throw new Error(`its output leaves out ${absent.length} machines`);
  return { peakMb };
}
