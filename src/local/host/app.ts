import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createRequire, Module } from 'node:module';
import { resolve } from 'node:path';
import { UserError } from '../../user-error.ts';
import type { LogEntry } from './app-host.ts';
import type { Binding, CoreApi, FunctionMetadata, Hook, ProgrammingModel, TypedData } from './worker-api.ts';

export interface AppFunction {
  name: string;
  trigger: Binding;
  invoke(data: TypedData, triggerMetadata?: Record<string, TypedData>): Promise<TypedData | undefined>;
}

export interface App {
  functions: AppFunction[];
  /** Runs the app's `appTerminate` hooks. */
  terminate(): Promise<void>;
}

export interface AppOptions {
  /** The folder with `package.json` and `host.json`. */
  root: string;
  log: (entry: LogEntry) => void;
  /** The value of a durable client binding, as JSON. */
  durableClient: () => string;
}

/** Does what the Functions worker does: loads a new instance of the bundle, and runs its `appStart` hooks. */
export async function loadApp({ root, log, durableClient }: AppOptions): Promise<App> {
  const functions: AppFunction[] = [];
  const hooks = new Map<string, Hook[]>([
    ['appStart', []],
    ['appTerminate', []],
  ]);
  const hookData = {};
  let model: ProgrammingModel;

  function logAs(source: string): CoreApi['log'] {
    return (level, _category, message) => log({ level, source, message });
  }

  function registerFunction(metadata: FunctionMetadata, handler: unknown): void {
    const { name, bindings } = metadata;
    const [trigger, ...others] = Object.values(bindings);
    if (!trigger) throw new Error(`The function ${name} has no trigger.`);
    const clients = others.filter(({ type }) => type === 'durableClient');
    const invoke: AppFunction['invoke'] = async (data, triggerMetadata) => {
      const inputData = [
        { name: trigger.name, data },
        ...clients.map((client) => ({ name: client.name, data: { string: durableClient() } })),
      ];
      const request = { inputData, triggerMetadata };
      const invocation = model.getInvocationModel({ invocationId: randomUUID(), metadata, request, log: logAs(name) });
      const { context, inputs } = await invocation.getArguments();
      try {
        const result = await invocation.invokeFunction(context, inputs, handler);
        return (await invocation.getResponse(context, result)).returnValue ?? undefined;
      } catch (error) {
        log({ level: 'error', source: name, message: String(error) });
        throw error;
      }
    };
    functions.push({ name, trigger, invoke });
  }

  function registerHook(name: string, hook: Hook): void {
    if (!hooks.get(name)?.push(hook)) throw new Error(`The local host does not run ${name} hooks.`);
  }

  async function runHooks(name: string): Promise<void> {
    for (const hook of hooks.get(name) ?? []) await hook({ hookData });
  }

  evaluate(entryOf(root), {
    setProgrammingModel: (chosen) => (model = chosen),
    registerFunction,
    registerHook,
    log: logAs('host'),
  });
  await runHooks('appStart');
  return { functions, terminate: () => runHooks('appTerminate') };
}

/** The function with this kind of trigger and, if one is given, this name. */
export function findFunction(app: App, triggerType: string, name?: string): AppFunction {
  const found = app.functions.find(
    (candidate) =>
      candidate.trigger.type === triggerType &&
      (name === undefined || candidate.name.toLowerCase() === name.toLowerCase()),
  );
  if (!found) throw new Error(`The app has no ${triggerType} function${name ? ` named '${name}'` : ''}.`);
  return found;
}

function entryOf(root: string): string {
  const { main } = JSON.parse(readFileSync(resolve(root, 'package.json'), 'utf8')) as { main: string };
  const entry = resolve(root, main);
  if (!existsSync(entry)) throw new UserError(`${entry} does not exist: run "npm run build" first.`);
  return entry;
}

/** Bypasses the module cache, so that each load has state of its own. */
function evaluate(entry: string, core: CoreApi): void {
  const requireOther = createRequire(entry);
  const bundle = new Module(entry) as Module & { load(path: string): void };
  bundle.require = (id: string): unknown => (id === '@azure/functions-core' ? core : requireOther(id));
  bundle.load(entry);
}
