import type { Options } from '../options.ts';
import { json, paint } from './escape.ts';

type Renderers = { text: () => string; markdown: () => string; csv?: () => string };

/** Prints a result in the chosen format. The JSON is the value itself. */
export function print({ output }: Options, value: unknown, renderers: Renderers): void {
  console.log(output === 'json' ? json(value) : (renderers[output] ?? renderers.text)());
}

/** Joins the blocks that have anything in them, with a blank line between. */
export function blocks(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** Gives neighbouring entries of one resource a single heading. `text` is already escaped. */
export function underHeadings(entries: { title: string; id: string; text: string }[]): string {
  let previous: string | undefined;
  const lines = entries.map(({ title, id, text }) => {
    const key = (id || title).toLowerCase();
    const heading = key === previous ? '' : `${previous ? '\n' : ''}${paint('bold', title)}  ${paint('dim', id)}\n`;
    previous = key;
    return heading + text;
  });
  return lines.join('\n');
}

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? '' : 's'}`;
}
