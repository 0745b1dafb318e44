const RealDate = Date;

/** Lets a test move this process's `Date` forward. Time keeps flowing, so sockets and short timers still work. */
export function virtualClock() {
  let offset = 0;
  const now = () => RealDate.now() + offset;
  globalThis.Date = new Proxy(RealDate, {
    construct: (target, args) => Reflect.construct(target, args.length > 0 ? args : [now()]),
    get: (target, key) => (key === 'now' ? now : Reflect.get(target, key)),
  });
  return {
    skip: (ms: number) => void (offset += ms),
    restore: () => void (globalThis.Date = RealDate),
  };
}
