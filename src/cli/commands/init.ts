import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { GUID } from '../../azure/ids.ts';
import { UserError } from '../../user-error.ts';
import { policyPath, type Options } from '../options.ts';
import { plain } from '../render/escape.ts';

const PLACEHOLDER = '00000000-0000-0000-0000-000000000000';

const starter = (subscription: string): string => `# Who gets which role. docs/policy.md describes every key.
version: 1

# Marks what this installation makes. Keep it: under another name, Rolecall no longer knows its own assignments.
owner: platform-${randomBytes(3).toString('hex')}

# With \`audit\`, Rolecall plans and reports, and writes nothing.
mode: enforce

# Taking access from more living resources than this needs \`rolecall apply --approve-revocations\`.
maxRevoke: 20

# Subscriptions, resource groups or management groups. Nothing outside them is matched or granted.
scopes:
  - /subscriptions/${subscription}

rules:
  # Machines tagged \`role: web\` in groups named web-* may read the blobs in their own group.
  # Whoever can make or tag a machine there gets this access too.
  - name: web
    match:
      in: /subscriptions/*/resourceGroups/web-*
      tags: { role: web }
    grant:
      - role: Storage Blob Data Reader
        scope: \${resourceGroupId}
`;

function subscriptionIn(option: string | undefined): string {
  const text = option ?? (process.env.AZURE_SUBSCRIPTION_ID || PLACEHOLDER);
  const guid = text.trim().replace(/^\/subscriptions\//i, '');
  if (GUID.test(guid)) return guid;
  throw new UserError(`AZURE_SUBSCRIPTION_ID (--subscription) is ${JSON.stringify(text)}, but must be a GUID.`);
}

export async function init(options: Options & { subscription?: string }): Promise<number> {
  const subscription = subscriptionIn(options.subscription);
  const file = policyPath(options);
  await writeFile(file, starter(subscription), { flag: 'wx' }).catch(({ code }: NodeJS.ErrnoException) => {
    const cause = code === 'EEXIST' ? 'already exists; remove it to start afresh' : `cannot be written (${code})`;
    throw new UserError(`ROLECALL_POLICY (--policy) is ${JSON.stringify(file)}, which ${cause}.`);
  });
  const edit = subscription === PLACEHOLDER ? 'Put your subscription under `scopes`, edit' : 'Edit';
  console.log(plain(`Wrote ${file}. ${edit} the rule, then run \`rolecall plan\`.`));
  return 0;
}
