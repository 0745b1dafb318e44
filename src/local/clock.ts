const RealDate = Date;

export interface VirtualClock {
  skip: (ms: number) => void;
  restore: () => void;
}

/** Lets this process's `Date` be moved forward. Time keeps flowing, so sockets and short timers still work. */
export function virtualClock(): VirtualClock {
  let offset = 0;
  const now = (): number => RealDate.now() + offset;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args) => Reflect.construct(target, args.length > 0 ? args : [now()]),
    get: (target, key) => (key === 'now' ? now : Reflect.get(target, key)),
  });
  return {
    skip: (ms) => void (offset += ms),
    restore: () => void (globalThis.Date = RealDate),
  };
}
