// Node 20 does not run TypeScript.
import { build } from 'esbuild';

await build({
  entryPoints: ['bench/main.ts', 'bench/subjects/app-process.ts', 'bench/subjects/build-engine.ts'],
  outdir: 'dist/bench',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
  logLevel: 'warning',
});
