#!/usr/bin/env node
/** The command line. Each command's code loads only when it runs, so that offline ones never pay for the Azure SDKs. */
import { Command, InvalidArgumentError, Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { UserError } from '../user-error.ts';
import type { Options } from './options.ts';
import { plain } from './render/escape.ts';

type Handler = (options: Options, ...operands: never[]) => Promise<number>;

function seconds(text: string): number {
  if (/^\d+(\.\d+)?$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a number of seconds.');
}

const program = new Command('rolecall')
  .description("Assigns Azure roles to machines' managed identities from a policy file, and takes them back.")
  .version(manifest.version)
  .option('--policy <file>', 'the policy (default: $ROLECALL_POLICY, or rolecall.yaml)')
  .option('--cloud <name or URL>', 'the Azure cloud (default: $ROLECALL_CLOUD, or the public cloud)')
  .configureHelp({ showGlobalOptions: true });

function command(
  parent: Command,
  usage: string,
  description: string,
  load: () => Promise<Handler>,
  formats = ['text', 'json', 'markdown'],
): Command {
  const added = parent.command(usage).description(description);
  if (formats.length > 0)
    added.addOption(
      new Option('-o, --output <format>', 'how to print the result').choices(formats).default(formats[0]),
    );
  return added.action(async () => {
    const handler = await load();
    process.exitCode = await handler(added.optsWithGlobals<Options>(), ...(added.processedArgs as never[]));
  });
}

const runs = (): Promise<typeof import('./commands/runs.ts')> => import('./commands/runs.ts');
const event = (): Option => new Option('--event <file>', 'take the resources from a file of events');
const yes = (): Option => new Option('-y, --yes', 'do not ask before writing');
const approve = (): Option => new Option('--approve-revocations', 'revoke past maxRevoke, and outside scopes');
const timeout = (limit: number): Option =>
  new Option('--timeout <seconds>', 'how long to wait without progress').argParser(seconds).default(limit);

command(program, 'init', 'write a starter policy', async () => (await import('./commands/init.ts')).init, []).option(
  '--subscription <GUID>',
  'the subscription that it covers (default: $AZURE_SUBSCRIPTION_ID)',
);
command(
  program,
  'doctor',
  'check cloud, credential, scopes, roles, rights and event wiring',
  async () => (await import('./commands/doctor.ts')).doctor,
).option('--app <object id>', "the app's identity, if Rolecall's template did not make it");
command(
  program,
  'demo',
  'watch the whole app work on a simulated Azure; needs no account',
  async () => (await import('./demo/command.ts')).demo,
  [],
).option('--inventory <file>', 'take the machines from the output of `az vm list`');
command(
  program,
  'validate',
  'check the policy, offline',
  async () => (await import('./commands/validate.ts')).validate,
);
command(program, 'plan [ids...]', 'show what would change; with no ids, everywhere', async () => (await runs()).plan)
  .addOption(event())
  .option('--exit-code', 'exit with 2 if there are changes')
  .addOption(approve())
  .addOption(timeout(60));
command(program, 'apply [ids...]', 'make the changes; with no ids, everywhere', async () => (await runs()).apply)
  .addOption(event())
  .addOption(yes())
  .addOption(approve())
  .addOption(timeout(600));
command(program, 'list', 'show who holds what, by which rule', async () => (await import('./commands/list.ts')).list, [
  'text',
  'json',
  'markdown',
  'csv',
]);
command(
  program,
  'explain <id>',
  'show which rules match a resource, and what it holds',
  async () => (await import('./commands/explain.ts')).explain,
).addOption(timeout(60));
command(
  program,
  'adopt [ids...]',
  "take over others' assignments that equal what the policy wants",
  async () => (await runs()).adopt,
)
  .addOption(yes())
  .addOption(timeout(600));
command(program, 'destroy', 'remove all that this owner made or adopted', async () => (await runs()).destroy)
  .addOption(yes())
  .addOption(timeout(600));
command(
  program,
  'infra',
  'print the deployment parameters for this policy, with the narrowest rights for the app',
  async () => (await import('./commands/infra.ts')).infra,
  ['json'],
)
  .addOption(
    new Option('--hosting <plan>', 'default: flex in the public cloud, else premium').choices(['flex', 'premium']),
  )
  .option('--audit-topic', 'also send each audit record to a Service Bus topic')
  .option('--alert-email <addresses...>', 'who is told of alerts')
  .option('--no-management-group-rights', 'leave rights on management groups to be granted by hand');

const letters = (): Promise<typeof import('./commands/dead-letters.ts')> => import('./commands/dead-letters.ts');
const deadLetters = program.command('dead-letters').description('show or resend the messages that the app set aside');
command(deadLetters, 'list', 'show them, and change nothing', async () => (await letters()).list);
command(deadLetters, 'replay', 'put them back on the event queue', async () => (await letters()).replay).option(
  '--drop-bad',
  'delete, instead, those that are not usable events',
);

// A reader such as `head` that has seen enough is no fault of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof UserError)) throw error;
  console.error(error.message.split('\n').map(plain).join('\n'));
  process.exitCode = 1;
}

// A connection to a Service Bus that has gone silent cannot be closed, and must not keep a finished command alive.
process.stdout.write('', () => setTimeout(() => process.exit(), 1000).unref());
