import { Arm } from '../../azure/arm.ts';
import { lastSegment } from '../../azure/ids.ts';
import { readHoldings, type Holding } from '../../reconcile/assignments/holdings.ts';
import { endWaits } from '../../reconcile/patience.ts';
import { readPlaces } from '../../reconcile/places.ts';
import type { Options } from '../options.ts';
import { csv, markdownTable, paint } from '../render/escape.ts';
import { findingsText } from '../render/findings.ts';
import { HOLDING_COLUMNS, holdingCells, holdingText } from '../render/holdings.ts';
import { blocks, count, print, underHeadings } from '../render/print.ts';
import { openSession } from '../session.ts';

function byHolder(holdings: Holding[]): string {
  return underHeadings(
    holdings.map((holding) => {
      const title = lastSegment(holding.resource ?? `principal ${holding.principal}`);
      return { title, id: holding.resource ?? '', text: holdingText(holding) };
    }),
  );
}

export async function list(options: Options): Promise<number> {
  const { clients, policy } = await openSession(options);
  const arm = new Arm(clients);
  const { holdings, findings: seen } = await readHoldings(arm, policy, await readPlaces(arm, policy));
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
