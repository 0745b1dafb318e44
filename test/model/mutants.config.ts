/** Takes one safeguard at a time out of the source as it loads. The model must notice. */
import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const MUTANTS = [
  {
    without: 'the re-read after writing',
    file: 'src/reconcile/execute/verify.ts',
    from: 'executed.attempted.flatMap(({ confirm }) => confirm)',
    to: '[]',
    breach: '(missing|left over) without a sweep',
  },
  {
    without: 'the ownership check',
    file: 'src/reconcile/kinds/assignments/ownership.ts',
    from: 'mark.owner === owner && !mark.newer',
    to: 'true',
    breach: "touched someone else's",
  },
  {
    without: 'the wait for a young orphan',
    file: 'src/reconcile/guard/evidence.ts',
    from: 'MIN_ORPHAN_AGE_MS = 10 * 60_000',
    to: 'MIN_ORPHAN_AGE_MS = 0',
    breach: 'revoked a young grant',
  },
  {
    without: 'the direct read before a write',
    file: 'src/reconcile/execute/execute.ts',
    from: ' && checks.borneOut(step.confirm)',
    to: '',
    breach: 'revoked what was wanted|granted what no policy',
  },
  {
    without: 'the search for another holder',
    file: 'src/reconcile/observe/leads.ts',
    from: 'if ((stillHeld && !shared) ||',
    to: 'if (true ||',
    breach: 'revoked what was wanted|past the hour',
  },
  {
    without: "the hour's allowance",
    file: 'src/reconcile/guard/limits.ts',
    from: 'recent.filter(',
    to: '[].filter(',
    breach: "past the hour's allowance",
  },
  {
    without: "the limit on an edit's losses",
    file: 'src/reconcile/guard/limits.ts',
    from: 'const { rule, limit, formerLimit',
    to: 'const limit = Infinity, { rule, formerLimit',
    breach: 'past the allowance of one policy',
  },
  {
    without: 'the hold on a rule that stops matching',
    file: 'src/reconcile/guard/limits.ts',
    from: 'const shares = sharesOf(count, countedAt);',
    to: 'const shares = [];',
    breach: 'unapproved, its rule matches nothing',
  },
  {
    without: 'the hold on what is wider or shared',
    file: 'src/reconcile/guard/limits.ts',
    from: 'if (needsApproval) return hold(needsApproval);',
    to: '',
    breach: 'unapproved',
  },
  {
    without: 'the wait for a replacement',
    file: 'src/reconcile/execute/execute.ts',
    from: 'if (unmet) return',
    to: 'if (false) return',
    breach: 'revoked before its replacement',
  },
  {
    without: 'the hold on a rule that is renamed and aimed elsewhere',
    file: 'src/reconcile/guard/limits.ts',
    from: 'newNameOf(losses, countOfRule, countedAt)',
    to: 'undefined',
    breach: 'unapproved, its renamed rule is mistyped',
  },
  {
    without: 'the line before a write',
    file: 'src/reconcile/execute/execute.ts',
    from: 'context.announce?.(recordOf(context, step.change));',
    to: '',
    breach: 'no audit record',
  },
  {
    without: 'the audit of a write',
    file: 'src/reconcile/execute/audit.ts',
    from: "outcome.ended === 'done' || (earlier",
    to: "(outcome.ended === 'done' && !earlier) || (false",
    breach: 'no audit record',
  },
];

export default defineConfig({
  test: {
    reporters: 'verbose',
    maxWorkers: availableParallelism(),
    projects: MUTANTS.map(({ without, file, from, to, breach }) => {
      if (readFileSync(file, 'utf8').split(from).length !== 2) throw new Error(`${file} must hold \`${from}\` once.`);
      const transform = (code: string, id: string) => (id.endsWith(file) ? code.replace(from, to) : undefined);
      return {
        plugins: [{ name: 'mutant', enforce: 'pre' as const, transform }],
        test: {
          name: `without ${without}`,
          include: ['test/model/mutants.spec.ts'],
          setupFiles: ['test/rigs/loopback-only.cjs'],
          provide: { breach },
        },
      };
    }),
  },
});
