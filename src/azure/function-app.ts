/** A deployed function app, as Resource Manager shows it. */
import * as z from 'zod/mini';
import type { Arm } from './arm.ts';
import { badReply, Fault } from './fault.ts';
import { toPath } from './ids.ts';
import { checked, converted, optionalText } from './replies.ts';
import { typeNamed, typeOf } from './types.ts';

const SITES = typeOf(typeNamed('Microsoft.Web/sites'));
const VERSION = `api-version=${SITES.apiVersion}`;

export interface FunctionApp {
  id: string;
  url: string;
  stopped: boolean;
}

const SITE = z.object({
  id: z.string(),
  kind: optionalText,
  properties: z.object({ defaultHostName: z.string().check(z.regex(/^[\w.-]+(:\d+)?$/)), state: optionalText }),
});

const toApp = checked(SITE, ({ id, kind, properties }): FunctionApp | undefined =>
  /\bfunctionapp\b/i.test(kind ?? '')
    ? { id, url: `https://${properties.defaultHostName}`, stopped: properties.state === 'Stopped' }
    : undefined,
);

const toKey = checked(
  z.object({ functionKeys: z.record(z.string(), z.string()) }),
  ({ functionKeys: keys }) => keys.default ?? Object.values(keys)[0],
);

export async function listFunctionApps(arm: Arm, group: string): Promise<FunctionApp[] | Fault> {
  const { entries, fault } = await arm.list(`${toPath(group)}/providers/${SITES.armType}?${VERSION}`, toApp);
  return fault ?? entries;
}

/** A host key, which opens the app's routes and, unlike the master key, nothing else. Reader may not list it. */
export async function readFunctionKey(arm: Arm, { id }: FunctionApp): Promise<string | Fault> {
  const reply = await arm.request('POST', `${toPath(id)}/host/default/listkeys?${VERSION}`);
  if (reply instanceof Fault) return reply;
  return converted(reply.body, toKey, 'function key') ?? badReply('function key');
}
