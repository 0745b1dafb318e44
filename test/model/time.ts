/** Virtual time, which moves only when all else has come to rest. So a history goes the same way on any machine. */
import { setImmediate } from 'node:timers/promises';
import { vi } from 'vitest';

let realWork: Promise<unknown>[] = [];

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));

/** Stops the clock for something that takes real time, such as loading a module. */
export function outsideTime<T>(work: Promise<T>) {
  realWork.push(work);
  return work;
}

export async function inVirtualTime<T>(story: () => Promise<T>) {
  vi.useFakeTimers({ now: Date.UTC(2030, 0), toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  let ended = false;
  const outcome = story();
  void Promise.allSettled([outcome]).then(() => (ended = true));
  try {
    for (;;) {
      await setImmediate();
      if (ended) return await outcome;
      if (realWork.length > 0) await Promise.all(realWork.splice(0));
      else if (vi.getTimerCount() > 0) vi.advanceTimersToNextTimer();
      else throw new Error('A run waits for something that will never happen.');
    }
  } finally {
    realWork = [];
    vi.useRealTimers();
  }
}
