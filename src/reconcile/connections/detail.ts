/** What planning and applying a connection have in common. */
import { stateOf, type Endpoint, type EndpointSettings, type Project } from '../../azure/endpoints.ts';
import type { Action, Change, Finding } from '../change.ts';
import type { Held } from './mark.ts';
import type { Want } from './wants.ts';

export type Detail =
  | { does: 'save'; project: Project; want: Want; settings: EndpointSettings; held?: Held }
  | { does: 'delete'; project: Project; held: Held }
  /** An earlier pass made the write, and Azure DevOps has now finished with it. */
  | { does: 'finish'; endpoint: Endpoint };

/** The key of the memo that holds a change until its connection is ready. */
export const unfinished = ({ id }: Endpoint): string => `connection ${id}`;

export function changeOf(
  action: Action,
  name: string,
  about: Pick<Change, 'resource' | 'scope' | 'why' | 'rule'>,
): Change {
  return { kind: 'connection', action, what: `service connection ${name}`, ...about };
}

export function conflict({ cluster, name, project }: Want, cause: string, remedy: string): Finding {
  const message = `Service connection ${name} in ${project} is not written, as ${cause}.`;
  return { level: 'failed', resource: cluster.id, code: 'Conflict', message, remedy };
}

export function takenByOthers(want: Want): Finding {
  return conflict(want, "someone else's has that name", 'Delete or rename that one, or change `name` in the policy.');
}

/** Azure DevOps's own account of a failure is left out, as it may quote a secret. */
export function notReady({ cluster, name }: Want, endpoint: Endpoint): Finding | undefined {
  const state = stateOf(endpoint);
  if (state === 'ready') return undefined;
  const about = {
    resource: cluster.id,
    remedy: "Open it in the project's settings to see why. The next sweep tries again.",
  };
  return state === 'pending'
    ? {
        ...about,
        level: 'waiting',
        wait: 'arrival',
        code: 'ConnectionPending',
        message: `Service connection ${name} is not ready yet.`,
      }
    : {
        ...about,
        level: 'failed',
        code: 'ConnectionFailed',
        message: `Azure DevOps could not set up service connection ${name}.`,
      };
}
