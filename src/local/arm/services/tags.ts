import { authorize, requireGroup, requireUnlocked, resourceNotFound } from '../access.ts';
import { bodyOf, Refusal, reply, type Call, type HttpResponse, type Route } from '../http.ts';
import type { Body, Tags } from '../state.ts';

const TAGS = 'Microsoft.Resources/tags';
const MAX_TAGS = 50;

function target(call: Call, id: string, verb: string): Body {
  authorize(call, `${TAGS}/${verb}`, id);
  requireGroup(call, id);
  const row = call.state.resource(id);
  if (!row) throw resourceNotFound(id);
  return row.body;
}

const tagsReply = ({ path }: Call, tags: Tags = {}): HttpResponse =>
  reply(200, { id: path, name: 'default', type: TAGS, properties: { tags } });

function patch(call: Call, id: string): HttpResponse {
  const body = target(call, id, 'write');
  requireUnlocked(call);
  const { operation, properties } = bodyOf<{ tags: Tags }>(call);
  const sent = properties.tags ?? {};
  const names = Object.keys(sent).map((name) => name.toLowerCase());
  const others = Object.fromEntries(
    Object.entries(body.tags ?? {}).filter(([name]) => !names.includes(name.toLowerCase())),
  );
  const tags = { merge: { ...others, ...sent }, replace: sent, delete: others }[String(operation).toLowerCase()];
  if (!tags || Object.values(sent).some((value) => typeof value !== 'string'))
    throw new Refusal(400, 'InvalidRequestContent', 'Send Merge, Replace or Delete, and tags whose values are text.');
  if (Object.keys(tags).length > MAX_TAGS)
    throw new Refusal(400, 'InvalidTagCount', `A resource can have at most ${MAX_TAGS} tags.`);
  call.state.saveResource({ ...body, tags });
  call.state.emit(body.id, `${TAGS}/write`, call.caller);
  return tagsReply(call, tags);
}

const path = /^(.+)\/providers\/Microsoft\.Resources\/tags\/default$/i;

export const tagRoutes: Route[] = [
  { method: 'GET', path, answer: (call, id) => tagsReply(call, target(call, id, 'read').tags) },
  { method: 'PATCH', path, answer: patch },
];
