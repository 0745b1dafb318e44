/** Reads the sign-in of the servers whose rules say something about it. */
import type { Fault } from '../../azure/fault.ts';
import { rootOf } from '../../azure/ids.ts';
import type { Resource } from '../../azure/resources.ts';
import { listSignIns, readSignIn, type SignIn } from '../../azure/sql.ts';
import type { Outcome } from '../change.ts';
import { groupBy } from '../group-by.ts';
import type { Round } from '../kind.ts';
import { groupsIn } from '../places.ts';
import { recall, type Progress } from './progress.ts';
import { lacking, wantedOf, type Wanted } from './wants.ts';

/** With more servers than this in a subscription, one listing is cheaper than a read of each. */
const WORTH_A_LISTING = 4;

export interface Server extends Wanted {
  resource: Resource;
  progress: Progress;
  /** Absent when only its tags matter. */
  signIn?: SignIn | Fault;
}

export interface Observed {
  servers: Server[];
  /** By the server's id, the last write that `apply` has queued. */
  queues: Map<string, Promise<Outcome>>;
}

async function readSignIns({ arm, policy }: Round, root: string, servers: Server[]): Promise<void> {
  const listing =
    servers.length > WORTH_A_LISTING ? await listSignIns(arm, root, groupsIn(policy.scopes, root)) : undefined;
  const listed = new Map(listing?.rows.map((row) => [row.key, row]));
  await Promise.all(
    servers.map(async (server) => {
      const { resource, wants } = server;
      const row = listed.get(resource.key);
      // A listing may lag or fail, so it can show that all is well, but never that a write is due.
      const well = row && wants.every(({ write }) => write.part === 'tags' || !lacking(write, resource, row));
      server.signIn = well ? row : await readSignIn(arm, resource.id);
    }),
  );
}

export async function read(round: Round): Promise<Observed> {
  const { estate, input, memos, policy } = round;
  if (input.intent !== 'reconcile' || !policy.rules.some(({ sql }) => sql)) return { servers: [], queues: new Map() };
  await estate.loaded;
  const servers = estate
    .resources()
    .filter(({ type }) => type === 'sqlServer')
    .map((resource): Server => ({ resource, progress: recall(memos, resource.id), ...wantedOf(estate, resource) }));

  const withSignIn = servers.filter(({ wants, progress }) =>
    [...wants, progress.running].some((want) => want && want.write.part !== 'tags'),
  );
  const byRoot = groupBy(withSignIn, ({ resource }) => rootOf(resource.id));
  await Promise.all(Array.from(byRoot, ([root, some]) => readSignIns(round, root, some)));
  return { servers, queues: new Map() };
}
