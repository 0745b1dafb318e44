/** Reads all that the connection planner needs. It keeps no secret's value. */
import type { Fault } from '../../../azure/fault.ts';
import { currentVersions } from '../../../azure/secrets.ts';
import type { Change } from '../../change.ts';
import type { Context } from '../../context.ts';
import type { Snapshot } from '../../observe/snapshot.ts';
import type { Table } from '../../progress.ts';
import { desiredIn, type Desired } from './desired.ts';
import { listProjects, type ProjectListing } from './projects.ts';
import type { Home } from './settings.ts';

declare module '../../progress.ts' {
  interface Entries {
    connections: Change;
  }
}

/** By the connection's id, the change that is audited once Azure DevOps has finished with it. */
export const unfinishedIn = ({ progress }: Context): Table<Change> => progress.table('connections');

export interface Current extends Desired {
  projects: ProjectListing[];
  /** The remembered projects that could not be listed. */
  unlisted: string[];
  /** By the secret's URL. */
  versions: Map<string, string[] | Fault>;
  home: Home;
  unfinished: ReadonlyMap<string, Change>;
  dryRun: boolean;
}

export function open(context: Context): (snapshot: Snapshot) => Promise<Current> {
  const { arm, input } = context;
  const dryRun = input.dryRun === true;
  const listing = listProjects(context);
  const home: Home = { cloud: arm.clients.cloud.name };
  const versions: Current['versions'] = new Map();

  return async (snapshot) => {
    const { projects, unlisted, findings } = await listing;
    const desired = desiredIn(snapshot, projects.length > 0 ? snapshot.resources : []);
    const listed = new Set(projects.flatMap(({ spellings }) => spellings));
    const connections = desired.connections.filter(({ project }) => listed.has(project));

    if (connections.some(({ connection }) => connection.auth.type === 'azureSubscription'))
      home.tenantId ??= (await arm.clients.caller()).tenantId;
    const secrets = connections.flatMap((each) => Object.entries(each.secrets)).filter(([, url]) => !versions.has(url));
    await Promise.all(
      Array.from(new Map(secrets.map(([parameter, url]) => [url, parameter])), async ([url, parameter]) => {
        versions.set(url, await currentVersions(arm, url, parameter, dryRun));
      }),
    );
    return {
      connections,
      unsure: desired.unsure,
      unmade: [...desired.unmade, ...desired.connections.filter(({ project }) => !listed.has(project))],
      findings: [...findings, ...desired.findings],
      projects,
      unlisted: input.remembered?.filter((url) => unlisted.includes(url)) ?? [],
      versions,
      home,
      unfinished: new Map(unfinishedIn(context).entries()),
      dryRun,
    };
  };
}
