import { buildSync } from 'esbuild';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { RIG } from './processes.ts';

const QUIET_DOTNET = {
  DOTNET_CLI_TELEMETRY_OPTOUT: '1',
  DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1',
  DOTNET_GENERATE_ASPNET_CERTIFICATE: 'false',
  DOTNET_NOLOGO: '1',
};

/** Installs Azurite, and builds the forwarder and the worker. Needs the .NET 10 SDK. */
export default function buildEngineRig() {
  const options = { cwd: RIG, stdio: 'inherit', env: { ...process.env, ...QUIET_DOTNET } };
  if (!existsSync(join(RIG, 'node_modules/.package-lock.json'))) {
    execFileSync('npm', ['ci', '--ignore-scripts', '--no-audit', '--no-fund', '--no-update-notifier'], options);
  }
  const flags = ['--configuration=Release', '--output=bin/forwarder', '--verbosity=quiet', '--disable-build-servers'];
  execFileSync('dotnet', ['build', 'forwarder', ...flags], options);
  buildSync({
    entryPoints: [join(RIG, 'worker.ts')],
    outfile: join(RIG, 'bin/worker.mjs'),
    bundle: true,
    platform: 'node',
    format: 'esm',
  });
}
