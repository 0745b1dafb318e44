/** YAML or JSON text as a tree that keeps each scalar as it was typed, and where. */
import { isAlias, isMap, isScalar, parseDocument, type ParsedNode, type YAMLError, type YAMLMap } from 'yaml';
import { LIMITS } from './limits.ts';
import { KEY, quote, type Path, type Problems } from './problems.ts';

/** `at` is an offset in the text; `size` is as `LIMITS.expandedSize` counts it. */
export type Node = { at: number; size: number } & (
  { kind: 'text'; text: string } | { kind: 'list'; items: Node[] } | { kind: 'map'; entries: Entry[] }
);

export interface Entry {
  key: string;
  at: number;
  value: Node;
}

export const TOO_BIG = `the policy is over ${LIMITS.expandedSize} characters once aliases and "each" are written out. Split it between owners.`;
const TOO_DEEP = `values are nested more than ${LIMITS.nesting} deep. Check the brackets and the indentation.`;

function textNode(at: number, text: string): Node {
  return { kind: 'text', at, size: text.length + 8, text };
}

function remedyFor({ code, pos }: YAMLError, text: string): string {
  const line = /^.*/.exec(text.slice(text.lastIndexOf('\n', pos[0] - 1) + 1))?.[0] ?? '';
  if (code === 'TAB_AS_INDENT') return 'Indent with spaces.';
  if (code === 'TAG_RESOLVE_FAILED') return 'Put quotes around a value that starts with "!".';
  if (code === 'BAD_ALIAS') return 'Put quotes around a value that starts with "*" or "&".';
  if (/(?<!\$)[[{][^"']*\$\{/.test(line.slice(0, 2000)))
    return 'Inside [ ] or { }, put quotes around a value that holds ${...}.';
  return 'Check the indentation, quotes and brackets here, and that the file is whole.';
}

class TreeBuilder {
  readonly #problems: Problems;
  readonly #anchors = new Map<string, Node>();
  #aliases = 0;

  constructor(problems: Problems) {
    this.#problems = problems;
  }

  build(source: ParsedNode | null, parentAt: number, depth: number): Node {
    if (!source) return textNode(parentAt, '');
    const at = source.range[0];
    if (depth > LIMITS.nesting) this.#problems.stop(at, TOO_DEEP);
    if (isAlias(source)) return this.#resolve(source.source, at);
    let node: Node;
    if (isScalar(source)) {
      const text = String(source.value);
      node = textNode(at, source.type === 'PLAIN' && !source.tag && /^(?:~|null)$/i.test(text) ? '' : text);
    } else if (isMap(source)) {
      const entries = this.#entries(source, depth);
      const size = entries.reduce((sum, { key, value }) => sum + key.length + value.size, 8);
      node = { kind: 'map', at, size, entries };
    } else {
      const items = source.items.map((item) => this.build(item, at, depth + 1));
      node = { kind: 'list', at, size: items.reduce((sum, item) => sum + item.size, 8), items };
    }
    if (node.size > LIMITS.expandedSize) this.#problems.stop(at, TOO_BIG);
    if (source.anchor) this.#anchors.set(source.anchor, node);
    return node;
  }

  #resolve(anchor: string, at: number): Node {
    if (++this.#aliases > LIMITS.aliases) {
      this.#problems.stop(at, `there are more than ${LIMITS.aliases} aliases. Use "each" for rules that repeat.`);
    }
    const node = this.#anchors.get(anchor);
    if (node) return node;
    const cause = `YAML reads ${quote(`*${anchor}`)} as an alias, and no such anchor is complete before it`;
    this.#problems.add(at, `${cause}. Put quotes around a pattern that starts with "*".`);
    return textNode(at, `*${anchor}`);
  }

  #entries(source: YAMLMap.Parsed, depth: number): Entry[] {
    const entries: Entry[] = [];
    const merged: Node[] = [];
    for (const pair of source.items) {
      const key = this.build(pair.key, source.range[0], depth + 1);
      const value = this.build(pair.value, key.at, depth + 1);
      if (key.kind !== 'text') this.#problems.add(key.at, 'a key must be text. Put quotes around it.');
      else if (key.text === '<<' && itemsOf(value).every(({ kind }) => kind === 'map')) merged.push(...itemsOf(value));
      else entries.push({ key: key.text, at: key.at, value });
    }
    for (const map of merged) {
      const taken = new Set(entries.map(({ key }) => key));
      if (map.kind === 'map') entries.push(...map.entries.filter(({ key }) => !taken.has(key)));
    }
    return entries;
  }
}

export function readDocument(typed: string, problems: Problems): Node {
  // YAML counts all three line endings as one; the library misses a lone CR.
  const text = typed.replace(/\r\n?/g, '\n');
  // Only the failsafe schema leaves `007` and `no` as text.
  const options = { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter: problems.lines } as const;
  const document = parseDocument(text, options);
  const unknownTags = document.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED');
  for (const error of [...document.errors.slice(0, LIMITS.problemsShown), ...unknownTags]) {
    const [at] = error.pos;
    if (error.code === 'RESOURCE_EXHAUSTION') problems.stop(at, TOO_DEEP);
    else if (error.code === 'MULTIPLE_DOCS') problems.addSyntax(at, 'a second document starts here. Keep only one.');
    else
      problems.addSyntax(
        at,
        `this is not valid YAML or JSON (${error.message.slice(0, 200)}). ${remedyFor(error, text)}`,
      );
  }
  return new TreeBuilder(problems).build(document.contents, 0, 0);
}

/** One value stands for a list of one. */
export function itemsOf(node: Node): Node[] {
  return node.kind === 'list' ? node.items : [node];
}

/** The last one, so that a repeated key is reported where it repeats. */
export function entryOf(node: Node, key: PropertyKey): Entry | undefined {
  return node.kind === 'map' ? node.entries.findLast((entry) => entry.key === key) : undefined;
}

/** Where the value at `path` was typed, or else the nearest thing that holds it. */
export function locate(node: Node, [step, ...rest]: Path, keyAt = node.at): number {
  if (step === undefined) return node.kind === 'text' && node.text !== '' ? node.at : keyAt;
  if (step === KEY) return keyAt;
  if (typeof step === 'number') {
    const item = itemsOf(node)[step];
    return item ? locate(item, rest, item === node ? keyAt : item.at) : keyAt;
  }
  const entry = entryOf(node, step);
  return entry ? locate(entry.value, rest, entry.at) : keyAt;
}
