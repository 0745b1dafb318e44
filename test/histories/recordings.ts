import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Instance } from '../../src/local/host/app-host.ts';
import { ROOT } from '../rigs/tenant.ts';

const json = (path: string) => JSON.parse(readFileSync(path, 'utf8'));

export const CURRENT_VERSION: string = json(join(ROOT, 'host.json')).extensions.durableTask.defaultVersion;

export const recordingOf = (version: string) => join(import.meta.dirname, `${version}.json`);

export const recordedRuns = (): (Instance & { version: string })[] =>
  readdirSync(import.meta.dirname)
    .flatMap((name) => /^(.+)\.json$/.exec(name)?.[1] ?? [])
    .flatMap((version) => json(recordingOf(version)).map((run: Instance) => ({ ...run, version })));
