/** The SQL planner. It lists a server's writes in the order that they must be made, and never undoes one. Pure. */
import { Fault } from '../../azure/fault.ts';
import type { SignIn, SqlWrite } from '../../azure/sql.ts';
import { findingOf, type Plan } from '../change.ts';
import type { View } from '../kind.ts';
import { writeName } from './progress.ts';
import type { Observed, Server } from './read.ts';
import { lacking, type Want } from './wants.ts';

export interface Detail extends Want {
  /** For a write that an earlier pass began: where to ask after it, and whether the server already shows it. */
  begun?: { url?: string; shows: boolean };
}

function whatOf(write: SqlWrite): string {
  if (write.part === 'admin') return `Entra administrator ${write.admin.login}`;
  if (write.part === 'entraOnly') return `Entra-only sign-in ${write.on ? 'on' : 'off'}`;
  return `tags ${write.tags.map(([key, value]) => `${key}=${value}`).join(', ')}`;
}

function whyOf({ input }: View, { write, rule }: Want, signIn: SignIn | undefined): string {
  const asked = `rule ${rule}`;
  if (write.part === 'entraOnly' && write.on)
    return `${asked}; templates that still send a password will fail once it is on`;
  if (write.part !== 'admin' || !signIn?.admin) return asked;
  // A login can be a person's address. It is shown to whoever asks for a plan, and kept out of logs and histories.
  const { login, sid } = signIn.admin;
  return `${asked}; it replaces ${input.dryRun && input.source === 'cli' ? `${login}, ${sid}` : sid}`;
}

function planServer(view: View, server: Server, planned: Plan<Detail>): void {
  const { resource, wants, conflict, progress } = server;
  const { id } = resource;
  const add = (detail: Detail, why: string): void => {
    const { write, rule } = detail;
    const principal = write.part === 'admin' ? write.admin.sid : undefined;
    planned.steps.push({
      stage: 'grant',
      change: { kind: 'sql', action: 'update', resource: id, what: whatOf(write), scope: id, why, rule, principal },
      detail,
    });
  };
  if (conflict) planned.findings.push(conflict);
  if (server.signIn instanceof Fault)
    planned.findings.push(findingOf(server.signIn, id, 'Its sign-in could not be read'));
  const signIn = server.signIn instanceof Fault ? undefined : server.signIn;

  const { running, done } = progress;
  // It stays in the plan even once the server shows it, as its end is what makes the audit record.
  if (running) {
    const { write, rule, url, why } = running;
    add({ write, rule, begun: { url, shows: !lacking(write, resource, signIn) } }, why);
  }
  const made = running ? [...done, writeName(running.write)] : done;
  const hasAdmin = signIn?.admin !== undefined || wants.some(({ write }) => write.part === 'admin');
  for (const { write: whole, rule } of wants) {
    if (whole.part !== 'tags' && !signIn) continue;
    const write = lacking(whole, resource, signIn);
    if (!write) planned.unchanged += 1;
    else if (write.part === 'entraOnly' && !hasAdmin)
      planned.findings.push({
        level: 'failed',
        resource: id,
        code: 'NoAdministrator',
        message: 'Entra-only sign-in cannot be turned on, as the server has no Entra administrator.',
        remedy: `Add \`admin\` to rule ${rule}.`,
      });
    else if (!made.includes(writeName(write))) add({ write, rule }, whyOf(view, { write, rule }, signIn));
  }
}

export function plan(view: View, { servers }: Observed): Plan<Detail> {
  const planned: Plan<Detail> = { steps: [], findings: [], unchanged: 0 };
  for (const server of servers) planServer(view, server, planned);
  return planned;
}
