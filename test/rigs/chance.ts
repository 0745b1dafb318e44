/** A seeded source of chance: the Lehmer generator. */
export function chanceFrom(seed: number) {
  let state = ((seed >>> 0) % 2_147_483_646) + 1;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  return { random, pick: <T>(...values: T[]) => values[Math.floor(random() * values.length)] };
}

export type Chance = ReturnType<typeof chanceFrom>;
