/** Patterns in which `*` stands for any text and nothing else is special. Both sides must be lower case. */
export type Glob = (text: string) => boolean;

/** Takes each piece at its first place and never backtracks, so no pattern can be slow. */
export function compileGlob(pattern: string): Glob {
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop();
  if (last === undefined) return (text) => text === first;
  return (text) => {
    if (!text.startsWith(first) || !text.endsWith(last)) return false;
    let from = first.length;
    for (const piece of middle) {
      const found = text.indexOf(piece, from);
      if (found < 0) return false;
      from = found + piece.length;
    }
    return from <= text.length - last.length;
  };
}

/** Files items under the fixed ends of patterns, to find the few whose pattern may match a text. */
export class GlobIndex<Item> {
  readonly #byEnds = new Map<string, Item[]>();
  readonly #endLengths = new Map<string, [head: number, tail: number]>();

  add(pattern: string, item: Item): void {
    const [head = '', ...rest] = pattern.split('*');
    const tail = rest.at(-1) ?? '';
    const items = this.#byEnds.get(`${head}*${tail}`) ?? [];
    items.push(item);
    this.#byEnds.set(`${head}*${tail}`, items);
    this.#endLengths.set(`${head.length} ${tail.length}`, [head.length, tail.length]);
  }

  shortlist(text: string): Item[] {
    const found: Item[] = [];
    for (const [head, tail] of this.#endLengths.values()) {
      if (head + tail > text.length) continue;
      const items = this.#byEnds.get(`${text.slice(0, head)}*${text.slice(text.length - tail)}`);
      for (const item of items ?? []) found.push(item);
    }
    return found;
  }
}
