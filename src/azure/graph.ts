/** Microsoft Graph, which names principals and knows which were deleted. Rolecall only reads it. */
import type { SendRequest } from '@azure/core-rest-pipeline';
import * as z from 'zod/mini';
import type { Arm } from './arm.ts';
import { badReply, Fault, faultOfError, faultOfReply } from './fault.ts';
import { keyOf } from './ids.ts';
import { followPages, type Page } from './listing.ts';
import { checked, objectIn, optionalText } from './replies.ts';
import { jsonRequest } from './requests.ts';

/** The most ids that one `getByIds` takes. */
export const MAX_IDS = 1000;

/** The kinds of principal whose deletion Graph can show, as Resource Manager spells them. */
export const DIRECTORY_TYPES = { User: 'user', Group: 'group', ServicePrincipal: 'servicePrincipal' } as const;

export type DirectoryType = keyof typeof DIRECTORY_TYPES;

export interface DirectoryObject {
  /** Lower case. */
  id: string;
  /** Absent, like all that follows, if the caller may not read objects of its type. */
  name?: string;
  isManagedIdentity: boolean;
  /** For a managed identity, the id of its resource. */
  resource?: string;
}

const BODY = z.object({
  id: z.string(),
  displayName: optionalText,
  servicePrincipalType: optionalText,
  alternativeNames: z.nullish(z.array(z.string())),
});

const toObject = checked(BODY, ({ id, displayName, servicePrincipalType, alternativeNames }): DirectoryObject => {
  const isManagedIdentity = servicePrincipalType === 'ManagedIdentity';
  const resource = isManagedIdentity ? alternativeNames?.find((name) => name.startsWith('/')) : undefined;
  return { id: keyOf(id), name: displayName ?? undefined, isManagedIdentity, resource };
});

export class Graph {
  /** The directory that our token is for, if the token says. */
  readonly tenantId?: string;
  /** Who we are in it. */
  readonly callerId?: string;
  private readonly arm: Arm;
  private readonly endpoint: string;
  private readonly send: SendRequest;

  private constructor(arm: Arm, endpoint: string, caller: { objectId?: string; tenantId?: string }) {
    this.arm = arm;
    this.endpoint = endpoint;
    this.send = arm.clients.sender(`${endpoint}/.default`);
    this.tenantId = caller.tenantId?.toLowerCase();
    this.callerId = caller.objectId?.toLowerCase();
  }

  static async open(arm: Arm): Promise<Graph | Fault> {
    const { graph: endpoint, name } = arm.clients.cloud;
    if (!endpoint) return new Fault('NoGraph', `The cloud ${name} names no Microsoft Graph endpoint.`);
    return arm.clients.caller(`${endpoint}/.default`).then((caller) => new Graph(arm, endpoint, caller), faultOfError);
  }

  /** Those of the ids that Graph has. It leaves out the rest without a word, whatever the reason. */
  getByIds(ids: string[]): Promise<DirectoryObject[] | Fault> {
    return this.list(`${this.endpoint}/v1.0/directoryObjects/getByIds`, { ids });
  }

  /** False only if Graph says in so many words that there is no such object. */
  async has(id: string): Promise<boolean | Fault> {
    const reply = await this.request(`${this.endpoint}/v1.0/directoryObjects/${encodeURIComponent(id)}`);
    if (!(reply instanceof Fault)) return true;
    return reply.status === 404 && reply.code === 'Request_ResourceNotFound' ? false : reply;
  }

  /** Those deleted in the last 30 days. All but managed identities can be restored, with their access. */
  listDeleted(type: DirectoryType): Promise<DirectoryObject[] | Fault> {
    const fields =
      type === 'ServicePrincipal' ? 'id,displayName,servicePrincipalType,alternativeNames' : 'id,displayName';
    const path = `directory/deletedItems/microsoft.graph.${DIRECTORY_TYPES[type]}`;
    return this.list(`${this.endpoint}/v1.0/${path}?$select=${fields}&$top=999`);
  }

  /** All pages or a fault: what a part leaves out would look deleted. */
  private async list(first: string, body?: object): Promise<DirectoryObject[] | Fault> {
    const pager = { read: (url: string) => this.page(url, body), limitMs: this.arm.clients.pacer.timeoutMs };
    const { entries, fault } = await followPages(first, pager, toObject);
    return fault ?? entries;
  }

  private async page(url: string, body?: object): Promise<Page | Fault> {
    if (!url.startsWith(`${this.endpoint}/`)) return badReply('next page');
    const page = await this.request(url, body);
    return page instanceof Fault ? page : { value: page.value, nextLink: page['@odata.nextLink'] };
  }

  private request(url: string, body?: object): Promise<Record<string, unknown> | Fault> {
    return this.arm.call('reads', url, async ({ abortSignal }) => {
      const reply = await this.send(jsonRequest(body ? 'POST' : 'GET', url, body, abortSignal));
      return reply.status >= 300 ? faultOfReply(reply) : objectIn(reply);
    });
  }
}
