/** The long run of the model. Set MODEL_SEED for other histories. */
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['test/model/model.test.ts'],
    setupFiles: ['test/rigs/loopback-only.cjs'],
    provide: { histories: 10_000 },
  },
});
