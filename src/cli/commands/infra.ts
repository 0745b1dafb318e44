/** Prints the parameters of `infra/main.bicep`. What a person must still do goes to stderr. */
import { Arm } from '../../azure/arm.ts';
import { Fault } from '../../azure/fault.ts';
import { conditionFor } from '../../deployment/delegation.ts';
import { findSystemTopic, installationName, isOwnTopic } from '../../deployment/installation.ts';
import { isWithheld, readRights, type Rights } from '../../deployment/rights.ts';
import type { Policy } from '../../policy/model.ts';
import { asNote, findingOf, type Finding } from '../../reconcile/change.ts';
import type { Options } from '../options.ts';
import { json, plain } from '../render/escape.ts';
import { findingsText } from '../render/findings.ts';
import { openSession } from '../session.ts';

interface InfraOptions extends Options {
  hosting?: string;
  auditTopic?: boolean;
  alertEmail?: string[];
  managementGroupRights?: boolean;
}

interface Watched {
  id: string;
  existingTopic?: string;
}

async function watch(arm: Arm, owner: string, id: string, findings: Finding[]): Promise<Watched> {
  const subscription = `/subscriptions/${id}`;
  const topic = await findSystemTopic(arm, subscription);
  if (topic instanceof Fault) {
    const consequence = 'A new system topic is assumed, as the existing ones could not be listed';
    findings.push(asNote(findingOf(topic, subscription, consequence)));
    return { id };
  }
  if (!topic || isOwnTopic(topic, owner)) return { id };
  if (!topic.principal) {
    findings.push({
      level: 'note',
      resource: topic.id,
      code: 'TopicHasNoIdentity',
      message: 'This system topic is reused, but has no system-assigned identity to deliver with.',
      remedy: `Before you deploy, run: az eventgrid system-topic update --ids '${topic.id}' --identity systemassigned`,
    });
  }
  return { id, existingTopic: topic.id };
}

function advice(policy: Policy, { delegation, names, roles, actions, byHand }: Rights): string[] {
  const named = (guids: string[]): string => guids.map((guid) => names.get(guid)).join(', ');
  const revokeOnly = delegation.delete.filter((guid) => !delegation.write.includes(guid));
  const privileged = roles.filter(({ guid, privilege }) => privilege && delegation.write.includes(guid));
  return [
    delegation.write.length > 0 ? `The app may assign: ${named(delegation.write)}.` : 'The app may assign no role.',
    revokeOnly.length > 0 && `It may only revoke: ${named(revokeOnly)}.`,
    actions.length > 0 && `A custom role also gives it: ${actions.join(', ')}.`,
    policy.mode === 'audit' && 'The policy is in audit mode. Run this again when you change it to enforce.',
    ...privileged.map(
      ({ name }) => `${name} is privileged: whoever controls the app can give it to any service principal.`,
    ),
    roles.some(isWithheld) &&
      'By hand: the app is never allowed to assign Owner. Make those grants with `rolecall apply`.',
    policy.roles.length > 0 &&
      'By hand: the app may not write role definitions. Run `rolecall apply` whenever `roles` changes.',
    ...byHand.map((need) => `By hand, so that the app can ${need.purpose}: ${need.byHand}`),
  ].filter((line) => line !== false);
}

export async function infra(options: InfraOptions): Promise<number> {
  const { clients, policy } = await openSession(options);
  const arm = new Arm(clients);
  const rights = await readRights(arm, policy);
  const findings = [...rights.findings, ...rights.roleFindings];
  if (findings.some(({ level }) => level === 'failed')) {
    console.error(`${findingsText(findings)}\nNo parameters are printed, as they would be incomplete.`);
    return 1;
  }

  const ids = rights.places.subscriptionIds.toSorted();
  const values = {
    name: installationName(policy.owner),
    scopes: policy.scopes,
    readOnlyScopes: rights.readOnlyScopes,
    condition: conditionFor(rights.delegation),
    actions: rights.actions,
    subscriptions: await Promise.all(ids.map((id) => watch(arm, policy.owner, id, findings))),
    hosting: options.hosting,
    auditTopic: options.auditTopic,
    alertEmails: options.alertEmail,
    managementGroupRights: options.managementGroupRights ? undefined : false,
  };
  const given = Object.entries(values).filter(([, value]) => value !== undefined);
  console.log(
    json({
      $schema: 'https://schema.management.azure.com/schemas/2019-04-01/deploymentParameters.json#',
      contentVersion: '1.0.0.0',
      parameters: Object.fromEntries(given.map(([name, value]) => [name, { value }])),
    }),
  );
  console.error([...advice(policy, rights).map(plain), findingsText(findings)].join('\n').trimEnd());
  return 0;
}
