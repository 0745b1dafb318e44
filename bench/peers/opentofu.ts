/** OpenTofu with the azurerm provider, set up to be as quick as it can be, and to reach only the simulator. */
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { options } from '../options.ts';
import type { Machine, Tenant } from '../tenant.ts';

const PROVIDER = 'registry.terraform.io/hashicorp/azurerm';

const onPath = process.env.PATH.split(delimiter).map((folder) => join(folder, 'tofu'));
const executable = (options.tofu ? [options.tofu] : onPath).map((path) => resolve(path)).find(existsSync);
const mirror = executable && resolve(options.mirror ?? join(realpathSync(executable), '../../plugins'));

export function missingOpenTofu() {
  if (!executable) return 'no tofu';
  return existsSync(join(mirror, PROVIDER)) ? undefined : 'no azurerm provider in the mirror';
}

/** For machines of one group with the same grants. */
function configuration({ sim }: Tenant, machines: Machine[]) {
  const [{ id, grants }] = machines;
  const [, , subscriptionId, , group] = id.split('/');
  const names = `\${toset(${JSON.stringify(machines.map((machine) => machine.id.split('/').at(-1)))})}`;
  const assignment = ({ role, scope }) => ({
    for_each: names,
    scope,
    role_definition_id: `/subscriptions/${subscriptionId}/providers/Microsoft.Authorization/roleDefinitions/${role}`,
    principal_id: '${data.azurerm_virtual_machine.web[each.key].identity[0].principal_id}',
    skip_service_principal_aad_check: true,
  });
  return {
    terraform: { required_providers: { azurerm: { source: PROVIDER } } },
    provider: {
      azurerm: {
        features: {},
        metadata_host: new URL(sim.url).host,
        subscription_id: subscriptionId,
        tenant_id: sim.tenantId,
        client_id: sim.caller('opentofu').clientId,
        client_secret: 'simulated',
        use_cli: false,
        use_msi: false,
        resource_provider_registrations: 'none',
      },
    },
    data: { azurerm_virtual_machine: { web: { for_each: names, name: '${each.key}', resource_group_name: group } } },
    resource: {
      azurerm_role_assignment: Object.fromEntries(grants.map((grant, index) => [`role${index}`, assignment(grant)])),
    },
  };
}

/** A proxy that forwards nothing. Go sends it every request that is not for loopback. */
async function startDeadEnd(tenant: Tenant) {
  const attempts: string[] = [];
  const turnAway = ({ url, socket }) => {
    attempts.push(url);
    socket.destroy();
  };
  const server = createServer(turnAway).on('connect', turnAway);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  tenant.onClose(() => server.close());
  return { url: `http://127.0.0.1:${server.address().port}`, attempts };
}

/** Runs `init`, which is not timed, and returns a function that applies. */
export async function prepareOpenTofu(tenant: Tenant, machines: Machine[]) {
  const { folder, sim } = tenant;
  // The provider asks for tokens in the name of Resource Manager's address, as Azure allows.
  sim.options.cloud = { ...sim.options.cloud, audiences: [...sim.options.cloud.audiences, sim.url] };
  const settings = join(folder, 'mirror.tfrc');
  writeFileSync(settings, `provider_installation {\n  filesystem_mirror { path = ${JSON.stringify(mirror)} }\n}\n`);
  writeFileSync(join(folder, 'main.tf.json'), JSON.stringify(configuration(tenant, machines)));
  const deadEnd = await startDeadEnd(tenant);
  const env = {
    HOME: folder,
    TF_CLI_CONFIG_FILE: settings,
    CHECKPOINT_DISABLE: '1',
    ARM_PROVIDER_ENHANCED_VALIDATION: 'false',
    SSL_CERT_FILE: tenant.certificateFile,
    HTTPS_PROXY: deadEnd.url,
    HTTP_PROXY: deadEnd.url,
  };

  async function tofu(...args: string[]) {
    const flags = [...args, '-input=false', '-no-color'];
    const running = promisify(execFile)(executable, flags, { cwd: folder, env, maxBuffer: Infinity });
    tenant.onClose(() => running.child.kill());
    await running.finally(() => {
      if (deadEnd.attempts.length > 0) throw new Error(`OpenTofu tried to reach ${deadEnd.attempts[0]}`);
    });
  }

  await tofu('init');
  const { stdout } = await promisify(execFile)(executable, ['version', '-json'], { cwd: folder, env });
  const { terraform_version: version, provider_selections: providers } = JSON.parse(stdout);
  return async (parallelism: number) => {
    await tofu('apply', '-auto-approve', `-parallelism=${parallelism}`);
    return { notes: [`OpenTofu ${version}, azurerm ${providers[PROVIDER]}`] };
  };
}
