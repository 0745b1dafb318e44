import fc from 'fast-check';
import { histories } from './histories.ts';
import { play } from './play.ts';

declare module 'vitest' {
  interface ProvidedContext {
    histories?: number;
    /** What a mutant is expected to do wrong, as a pattern. */
    breach: string;
  }
}

/** Without bias, which would spend most runs on histories too short for two runs to cross. */
export const promisesHold = fc.asyncProperty(fc.noBias(histories), play);
