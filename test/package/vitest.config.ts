import { defineConfig } from 'vitest/config';

// Apart from the main suite, since these install from the npm registry.
export default defineConfig({ test: { include: ['test/package/*.test.ts'], testTimeout: 600_000 } });
