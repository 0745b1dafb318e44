/** Reads the sign-in of the servers whose rules say something about it. */
import type { Fault } from '../../../azure/fault.ts';
import { rootOf } from '../../../azure/ids.ts';
import type { Resource } from '../../../azure/resources.ts';
import { listSignIns, readSignIn, type SignIn } from '../../../azure/sql.ts';
import { groupBy } from '../../../group-by.ts';
import type { Context } from '../../context.ts';
import { worthListing } from '../../observe/cost.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import type { Outcome } from '../kind.ts';
import { lacking, desiredFor, type Desired } from './desired.ts';
import { recall, type ServerProgress } from './progress.ts';

export interface Server extends Desired {
  resource: Resource;
  progress: ServerProgress;
  /** Absent when only its tags matter. */
  signIn?: SignIn | Fault;
}

export interface Current {
  servers: Server[];
  /** By the server's id, the last write that `apply` has queued. */
  queues: Map<string, Promise<Outcome>>;
  /** Whether a person will read the plan, and no log keep it. */
  private: boolean;
}

async function readSignIns({ arm, places }: Context, root: string, servers: Server[]): Promise<void> {
  const listing = worthListing(servers.length) ? await listSignIns(arm, root, places.groupsIn(root)) : undefined;
  const listed = new Map(listing?.entries.map((each) => [each.key, each]));
  await Promise.all(
    servers.map(async (server) => {
      const { resource, writes } = server;
      const shown = listed.get(resource.key);
      // A listing may lag or fail, so it can show that all is well, but never that a write is due.
      const well = shown && writes.every(({ write }) => write.part === 'tags' || !lacking(write, resource, shown));
      server.signIn = well ? shown : await readSignIn(arm, resource.id);
    }),
  );
}

export function open(context: Context): (snapshot: Snapshot) => Promise<Current> {
  const { policy, input } = context;
  const known = new Map<Resource, Server>();
  const inPolicy = policy.rules.some(({ sql }) => sql);
  return async (snapshot) => {
    const resources = inPolicy ? snapshot.resources.filter(({ type }) => type === 'sqlServer') : [];
    const added = resources
      .filter((resource) => !known.has(resource))
      .map((resource): Server => ({
        resource,
        progress: recall(context, resource.id),
        ...desiredFor(snapshot, resource),
      }));
    const withSignIn = added.filter(({ writes, progress }) =>
      [...writes, progress.running].some((each) => each && each.write.part !== 'tags'),
    );
    const byRoot = groupBy(withSignIn, ({ resource }) => rootOf(resource.id));
    await Promise.all(Array.from(byRoot, ([root, some]) => readSignIns(context, root, some)));
    for (const server of added) known.set(server.resource, server);
    const servers = resources.flatMap((resource) => known.get(resource) ?? []);
    return { servers, queues: new Map(), private: input.dryRun === true && input.source === 'cli' };
  };
}
