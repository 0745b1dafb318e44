import { execFileSync } from 'node:child_process';

const QUIET = { DOTNET_CLI_TELEMETRY_OPTOUT: '1', DOTNET_NOLOGO: '1', DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE: '1' };

export default function setup() {
  const options = { cwd: import.meta.dirname, env: { ...process.env, ...QUIET } };
  execFileSync('dotnet', ['restore', '--disable-build-servers'], { ...options, stdio: 'inherit' });
  const path = execFileSync('dotnet', ['msbuild', '-getProperty:BicepPath'], { ...options, encoding: 'utf8' });
  process.env.BICEP = path.trim().replaceAll('\\', '/');
}
