import { keyOf, lastSegment } from '../../azure/ids.ts';
import { readHoldings, type Holding } from '../../reconcile/assignments/holdings.ts';
import { endWaits } from '../../reconcile/patience.ts';
import type { Options } from '../options.ts';
import { csv, markdownTable, paint } from '../render/escape.ts';
import { findingsText } from '../render/findings.ts';
import { HOLDING_COLUMNS, holdingCells, holdingText } from '../render/holdings.ts';
import { blocks, count, print } from '../render/print.ts';
import { openSession } from '../session.ts';

function byHolder(holdings: Holding[]): string {
  let previous: string | undefined;
  const lines = holdings.map((holding) => {
    const holder = holding.resource ?? `principal ${holding.principal}`;
    const head =
      keyOf(holder) === previous
        ? ''
        : `${previous ? '\n' : ''}${paint('bold', lastSegment(holder))}  ${paint('dim', holding.resource ?? '')}\n`;
    previous = keyOf(holder);
    return head + holdingText(holding);
  });
  return lines.join('\n');
}

export async function list(options: Options): Promise<number> {
  const { clients, policy } = await openSession(options);
  const { holdings, findings: seen } = await readHoldings(clients, policy);
  const findings = endWaits(seen);
  print(
    options,
    { assignments: holdings, findings },
    {
      text: () =>
        blocks(byHolder(holdings), paint('bold', `Owner ${policy.owner} has ${count(holdings.length, 'assignment')}.`)),
      markdown: () => markdownTable([...HOLDING_COLUMNS], holdings.map(holdingCells)),
      csv: () => csv([[...HOLDING_COLUMNS], ...holdings.map(holdingCells)]),
    },
  );
  if (findings.length > 0) console.error(findingsText(findings));
  return findings.some(({ level }) => level === 'failed') ? 1 : 0;
}
