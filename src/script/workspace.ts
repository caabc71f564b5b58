import type { Dict } from '../model/dict.ts';
import { resourceLimits } from '../platform/process.ts';
import type { Dispatcher } from './dispatcher.ts';
import { collectLeftovers, type RecoveryOptions } from './leftovers.ts';
import { stateFolder } from './run-folder.ts';
import type { Leftovers, ScriptRunner } from './runner.ts';

export interface WorkspaceOptions extends RecoveryOptions {
  /** Runs with the same identity wait for each other's orphaned scripts and recover their results. */
  readonly stateIdentity: string;
  /** shellform's own. */
  readonly environment: Dict<string | undefined>;
}

export interface Workspace extends ScriptRunner {
  readonly leftovers: Leftovers;
  /** As many scripts as the system's limits allow at once, if that is fewer than wanted. */
  limitParallelism(wanted: number): number;
  /** Ends the process group of every running script at once. No more will start. */
  killAll(): void;
  /** Call once no script is running. Results that were not released stay for the next run. */
  close(): Promise<void>;
}

export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const folder = stateFolder(options.stateIdentity);
  const { leftovers, busy } = await collectLeftovers(folder, options);
  const kill = new AbortController();
  let loading: Promise<Dispatcher> | undefined;
  // Loaded on first use, so that a run without scripts does not pay for execa.
  const dispatcher = (): Promise<Dispatcher> => {
    loading ??= import('./dispatcher.ts').then(
      ({ Dispatcher }) => new Dispatcher(folder, options.environment, { ...options, kill: kill.signal }, busy),
    );
    return loading;
  };
  return {
    leftovers,
    run: async (job) => (await dispatcher()).run(job),
    captureSecret: async (command, directory) => (await dispatcher()).captureSecret(command, directory),
    limitParallelism: (wanted) => limitParallelism(wanted, options),
    killAll: () => kill.abort(),
    close: async () => (await loading)?.close(),
  };
}

/** Descriptors or processes: what shellform needs for itself and its state, and what it sets aside for each script. */
const RESERVED = 40;
const PER_SCRIPT = 6;

function limitParallelism(wanted: number, { emit }: WorkspaceOptions): number {
  const { openFiles, processes } = resourceLimits();
  const most = Math.max(1, Math.floor((Math.min(openFiles, processes) - RESERVED) / PER_SCRIPT));
  if (most >= wanted) return wanted;
  const limit = openFiles <= processes ? `${openFiles} open files (ulimit -n)` : `${processes} processes (ulimit -u)`;
  emit({ type: 'note', message: `The system allows ${limit}, so the parallelism is ${most} instead of ${wanted}.` });
  return most;
}
