export const MANAGEMENT_GROUPS = '/providers/Microsoft.Management/managementGroups';

/** Azure compares ids without case. The root scope's key is empty, which makes it a prefix of every other. */
export const keyOf = (id: string): string => id.toLowerCase().replace(/\/+$/, '');

export const nameOf = (id: string): string => id.slice(id.lastIndexOf('/') + 1);

export const subscriptionOf = (id: string): string | undefined => /^\/subscriptions\/[^/]+/i.exec(id)?.[0];

export const managementGroupOf = (id: string): string | undefined =>
  /^\/providers\/Microsoft\.Management\/managementGroups\/[^/]+/i.exec(id)?.[0];

/** The subscription or management group that holds an id, or else the root. */
export const containerOf = (id: string): string => subscriptionOf(id) ?? managementGroupOf(id) ?? '';

export const groupOf = (id: string): string | undefined =>
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+/i.exec(id)?.[0];

export const topResourceOf = (id: string): string | undefined =>
  /^\/subscriptions\/[^/]+\/resourceGroups\/[^/]+\/providers(\/[^/]+){3}/i.exec(id)?.[0];

export const isWithin = (key: string, outer: string): boolean =>
  key.startsWith(outer) && (key.length === outer.length || key[outer.length] === '/');

export interface ParsedPath {
  /** Such as `Microsoft.Sql/servers/databases`. */
  type: string;
  /** The id of what directly holds the resource or the collection. */
  parent: string;
  isCollection: boolean;
}

/** Reads the path of a resource, a group, or a collection of either. */
export function parsePath(path: string): ParsedPath {
  const segments = path.split('/');
  let type = 'Microsoft.Resources';
  let parentEnd = 1;
  for (let at = 1; at < segments.length; at += 2) {
    if (segments[at]?.toLowerCase() === 'providers') {
      parentEnd = at;
      at += 2;
      type = `${segments[at - 1]}/${segments[at]}`;
    } else {
      parentEnd = at;
      type += `/${segments[at]}`;
    }
  }
  return { type, parent: segments.slice(0, parentEnd).join('/'), isCollection: segments.length % 2 === 0 };
}
