import { cpus, loadavg, totalmem } from 'node:os';
import { AZURE } from './limits.ts';
import { inSeconds } from './measure.ts';
import { options } from './options.ts';
import { groupOf, type Measured, type Outcome, type Row } from './row.ts';

const COLUMNS = ['Row', 'Work', 'By', 'Measured', 'Limit', 'Target', 'Met', 'Ratios', 'Notes'];

const line = (cells: string[]) =>
  `| ${cells.map((cell) => cell.replace(/\s+/g, ' ').replaceAll('|', '\\|')).join(' | ')} |`;
const listOf = (parts: unknown[], separator = ', ') => parts.filter(Boolean).join(separator);
const count = (number: number, what: string) =>
  `${Math.round(number).toLocaleString('en')} ${number === 1 ? what.replace(/s$/, '') : what}`;
const times = (ratio: number) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}x`;

export function heading(): string {
  const machine = `${cpus().length} cores (${cpus()[0].model.trim()}), ${Math.round(totalmem() / 2 ** 30)} GB`;
  return listOf(
    [
      `Azure is **simulated**: ${AZURE.readMs} ms reads, ${AZURE.writeMs} ms writes, pages of ${AZURE.pageSize}, and Resource Manager's token buckets.`,
      'Each machine needs two roles. Where a row writes, its time ends when the last write is answered.',
      `Machine: ${machine}, ${process.platform}, Node ${process.versions.node}, load ${loadavg()[0].toFixed(1)} at the start.`,
      options.durable.length > 0 && `Durable overrides: ${options.durable.join(', ')}.`,
      options.profile && 'The profiler was on, which slows Rolecall.',
      options.quick && 'A quick run at a tenth of the sizes, for which the targets were not set.',
      `\n${line(COLUMNS)}`,
      line(COLUMNS.map(() => '---')),
    ],
    '\n',
  );
}

function figures({ seconds, traffic, peakMb, payloadBytes }: Measured): string {
  const { requests, writes, throttled } = traffic ?? {};
  return listOf([
    seconds && `**${inSeconds(seconds)}**`,
    requests && count(requests, 'requests'),
    requests && count(writes, 'writes'),
    (writes || throttled) && `${count(throttled, 'throttled')} (${((100 * throttled) / requests).toFixed(1)}%)`,
    peakMb && count(peakMb, 'MB'),
    payloadBytes && `payload ${count(payloadBytes, 'B')}`,
  ]);
}

function ratios({ row, measured: { seconds, traffic } }: Outcome, earlier: Outcome[]): string {
  const peers = row.peer ? [] : earlier.filter((other) => other.row.peer && groupOf(other.row) === groupOf(row));
  const against = ({ row: { name }, measured }: Outcome) =>
    `${name.split('/')[1]} takes ${times(measured.seconds / seconds)} the time and ${times(measured.traffic.requests / traffic.requests)} the requests`;
  return listOf([row.limit && `${times(seconds / row.limit.seconds)} the limit`, ...peers.map(against)], '; ');
}

export function outcomeLine(outcome: Outcome, earlier: Outcome[]): string {
  const { row, measured } = outcome;
  const { limit = {}, targets = [] } = row;
  const byName = new Map(earlier.map((other) => [other.row.name, other.measured]));
  const judged = (verdict?: boolean) =>
    targets.filter(({ met }) => met(measured, limit, byName) === verdict).map(({ text }) => text);
  const [missed, open] = [judged(false), judged(undefined)];
  const verdict = listOf(
    [missed.length > 0 && `**no**: ${listOf(missed)}`, open.length > 0 && `not judged: ${listOf(open)}`],
    '; ',
  );
  return line([
    row.name,
    row.work,
    row.by,
    figures(measured),
    listOf([limit.seconds && inSeconds(limit.seconds), limit.requests && count(limit.requests, 'requests')]),
    listOf(targets.map(({ text }) => text)),
    verdict || (targets.length > 0 ? 'yes' : ''),
    ratios(outcome, earlier),
    listOf(measured.notes ?? [], '; '),
  ]);
}

export const unmeasuredLine = ({ name, work, by }: Row, word: string, reason: string) =>
  line([name, work, by, word, '', '', '', '', reason.slice(0, 700)]);
