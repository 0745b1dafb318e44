import { entry } from './tables.ts';

export interface SqlSignIn {
  admin?: { login: string; sid: string; tenantId?: string };
  entraOnly: boolean;
}

export interface SqlOperation {
  server: SqlSignIn;
  change: Partial<SqlSignIn>;
  endsAt: number;
  status: 'InProgress' | 'Succeeded' | 'Failed';
  error?: { code: string; message: string };
}

/** The sign-in of SQL servers, which changes only when an operation ends. */
export class SqlStore {
  operationMs = 15_000;
  /** The errors that the next operations end in. */
  readonly failures: NonNullable<SqlOperation['error']>[] = [];
  readonly operations = new Map<string, SqlOperation>();
  readonly #servers = new Map<string, SqlSignIn>();

  /** Takes the `order` of the server's row, so that a server made again starts afresh. May be changed in place. */
  signIn(order: number): SqlSignIn {
    this.settle();
    return entry(this.#servers, String(order), () => ({ entraOnly: false }));
  }

  settle(): void {
    for (const operation of this.operations.values()) {
      if (operation.status !== 'InProgress' || operation.endsAt > Date.now()) continue;
      operation.status = operation.error ? 'Failed' : 'Succeeded';
      if (!operation.error) Object.assign(operation.server, operation.change);
    }
  }

  isBusy(server: SqlSignIn): boolean {
    return [...this.operations.values()].some((it) => it.server === server && it.status === 'InProgress');
  }
}
