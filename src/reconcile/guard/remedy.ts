/** What a person is told of a hold. Pure. */
import { count } from '../../plural.ts';
import { singleQuoted } from '../../shell.ts';
import type { Finding } from '../change.ts';
import type { RunRequest } from '../request.ts';
import type { Losses } from './losses.ts';

/** With more, the rule alone is the shorter thing to check. */
const IDS_WORTH_NAMING = 3;

const UNDO: Record<Losses['cause'], string> = {
  policy: 'Undo the edit of the policy',
  resource: 'Undo the change to the resources',
  missing: 'Wait until every subscription answers',
};

type Held = Pick<Losses, 'rule' | 'cause' | 'keys' | 'resources' | 'places'>;

/** A person's run has counted only these, so its approval must reach no further. */
type Operands = Pick<RunRequest, 'resourceIds' | 'within'>;

/** One word for a POSIX shell. */
const quoted = (text: string): string => (/^[\w./:@-]+$/.test(text) ? text : singleQuoted(text));

/** The narrowest command that approves what is held. */
export function remedyFor({ rule, cause, keys, resources, places }: Held, operands: Operands = {}): string {
  const words = [
    '--rule',
    rule,
    ...places.filter((place) => !place.startsWith('/')).flatMap((project) => ['--project', project]),
    ...(resources <= IDS_WORTH_NAMING || operands.resourceIds ? keys.slice(0, resources) : (operands.within ?? [])),
  ];
  return `${UNDO[cause]} or, if it is meant, run \`${['rolecall apply --approve-revocations', ...words.map(quoted)].join(' ')}\`.`;
}

export function heldFinding(
  held: Losses,
  dryRun: boolean,
  request: Operands & Pick<RunRequest, 'source'> = { source: 'timer' },
): Finding {
  const whose = held.rule ? `rule ${held.rule}` : 'assignments whose description was overwritten';
  const resources = count(held.resources, 'resource');
  return {
    level: dryRun ? 'note' : 'failed',
    resource: 'policy',
    code: 'BrakeHeld',
    message: `The brake holds what ${resources} would lose under ${whose}, as ${held.reason}.`,
    remedy: remedyFor(held, request.source === 'cli' ? request : {}),
  };
}
