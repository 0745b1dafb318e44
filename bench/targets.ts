import type { Target } from './row.ts';

export const timesLimit = (factor: number): Target => ({
  text: `${factor}x the limit`,
  met: ({ seconds }, limit) => seconds <= factor * limit.seconds,
});

export const underSeconds = (most: number): Target => ({
  text: `under ${most} s`,
  met: ({ seconds }) => seconds < most,
});

export const underMb = (most: number): Target => ({ text: `under ${most} MB`, met: ({ peakMb }) => peakMb < most });

export const atMost = (most: number, what: 'requests' | 'writes'): Target => ({
  text: most === 0 ? `no ${what}` : `at most ${most} ${what}`,
  met: ({ traffic }) => traffic[what] <= most,
});

export const RARELY_THROTTLED: Target = {
  text: 'at most 1% throttled',
  met: ({ traffic }) => traffic.throttled <= traffic.requests / 100,
};

export const timesRow = (factor: number, name: string, figure: 'seconds' | 'payloadBytes'): Target => ({
  text: `${figure === 'seconds' ? 'time' : 'payload'} within ${factor}x of ${name}`,
  met: (measured, _limit, earlier) =>
    earlier.has(name) ? measured[figure] <= factor * earlier.get(name)[figure] : undefined,
});
