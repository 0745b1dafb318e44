/** Changes the guard and the planners in one small way at a time. Their tables must notice. Run from the root. */
export default {
  mutate: [
    'src/reconcile/guard/*.ts',
    'src/reconcile/kinds/*/plan.ts',
    'src/reconcile/kinds/assignments/{desired,former,holders,leads,lineage,other-owners,peers,removals,renames,successors,transfer}.ts',
    'src/reconcile/kinds/connections/{other-owners,pairing,removals}.ts',
  ],
  buildCommand: 'node test/mutation/bundle.js',
  testRunner: 'vitest',
  vitest: { configFile: 'test/mutation/vitest.config.ts', related: false },
  concurrency: 1,
  thresholds: { high: 95, low: 90, break: 90 },
  reporters: ['progress-append-only', 'clear-text', 'json'],
  clearTextReporter: { reportTests: false, logTests: false },
  jsonReporter: { fileName: 'test/mutation/out/report.json' },
  tempDirName: 'test/mutation/out/sandbox',
  ignorePatterns: ['/*', '!/package.json', '!/src', '!/test', '/test/mutation/out'],
  // Stryker reads a tsconfig through TypeScript's JavaScript API, which version 7 does not have.
  tsconfigFile: '',
  disableTypeChecks: false,
};
