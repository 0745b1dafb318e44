import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

const shared = { bundle: true, platform: 'node', target: 'node20', minify: true, keepNames: true, logLevel: 'warning' };

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints: ['src/functions/index.ts'],
    outfile: 'dist/app/index.cjs',
    // The Functions worker supplies it.
    external: ['@azure/functions-core'],
  }),
  build({
    ...shared,
    entryPoints: { rolecall: 'src/cli/main.ts', host: 'src/local/host/main.ts', demo: 'src/cli/demo/main.ts' },
    outdir: 'dist/cli',
    format: 'esm',
    splitting: true,
    // CommonJS dependencies still require Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
  }),
]);
chmodSync('dist/cli/rolecall.js', 0o755);
