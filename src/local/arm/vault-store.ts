import { guidFrom } from './callers.ts';
import { entry, type Row } from './tables.ts';

export interface SecretVersion extends Row {
  version: string;
  value: string;
  /** In seconds. */
  created: number;
}

/** One key vault, at the simulator's own address. */
export class VaultStore {
  /** By the caller's name. Those who are not here may do everything. */
  readonly rights = new Map<string, ('get' | 'list')[]>();
  /** By lower-case name, oldest first. */
  readonly secrets = new Map<string, SecretVersion[]>();

  /** Adds a version, by default a second or more after the last, and returns its name. */
  set(name: string, value: string, created?: number): string {
    const versions = entry(this.secrets, name.toLowerCase(), () => []);
    const version = guidFrom(`${name} ${versions.length}`).replaceAll('-', '');
    created ??= Math.max(Math.floor(Date.now() / 1000), (versions.at(-1)?.created ?? 0) + 1);
    // Key Vault lists versions by name, not by age.
    versions.push({ version, value, created, order: parseInt(version.slice(0, 8), 16) });
    return version;
  }
}
