/** What a pass is given, and what it hands to each round. */
import type { Arm } from '../azure/arm.ts';
import type { Clients } from '../azure/clients.ts';
import type { Policy } from '../policy/model.ts';
import type { AuditRecord, Finding } from './change.ts';
import type { Queues } from './execute/queues.ts';
import type { AnyKind } from './kinds/kind.ts';
import type { Catalogue } from './observe/catalogue.ts';
import type { Memory } from './observe/memory.ts';
import type { Places } from './observe/places.ts';
import type { Partition, Snapshot } from './observe/snapshot.ts';
import type { ProgressLog } from './progress.ts';
import type { PassInput } from './request.ts';

export interface Runtime {
  clients: Clients;
  policy: Policy;
  /** What to plan. They and the memory last as long as the process. */
  kinds: AnyKind[];
  memory: Memory;
  audit: (record: AuditRecord) => void;
  /** Told before a write is sent, as the process may not live to audit it. */
  announce?: (record: AuditRecord) => void;
  /** Awaited before a revocation that another holder of the principal could cross with. */
  beforeRevoking?: () => Promise<void>;
  /** How long each list in the report may be. */
  listed: number;
  /** Whether the policy has been replaced since it was loaded. */
  outdated?: () => Promise<boolean>;
  /** Once it is aborted, no further write is begun. */
  stop?: AbortSignal;
  /** Told how many more writes are planned. */
  onPlan?: (changes: number) => void;
  onSnapshot?: (snapshot: Snapshot) => void;
  /** Told of a partition's findings as soon as it ends. */
  onFindings?: (findings: Finding[]) => void;
}

export interface Context extends Runtime {
  /** Its `dryRun` also follows the policy's mode. */
  input: PassInput;
  arm: Arm;
  places: Places;
  partition: Partition;
  /** Whether an earlier pass has counted the partition's resources and holders. */
  counted: boolean;
  catalogue: Catalogue;
  progress: ProgressLog;
  /** The keys of what this run has created. */
  made: Set<string>;
  queues: Queues;
  /** For a read that others may share, and that must therefore outlive this round's. */
  sharedArm: () => Arm;
  /** Makes a read once for all partitions of this wave. After a write, a round reads for itself. */
  share: <T>(key: string, read: (arm: Arm) => Promise<T>) => Promise<T>;
}
