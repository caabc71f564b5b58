import type { Dict } from '../model/util/dict.ts';
import { limitParallelism } from './capacity.ts';
import type { Dispatcher } from './dispatcher.ts';
import { type RecoveryOptions, recoverEarlierRuns } from './recovery/earlier-runs.ts';
import { stateFolder } from './run-folder.ts';
import type { Recovery, ScriptRunner } from './runner.ts';

export interface WorkspaceOptions extends RecoveryOptions {
  /** Runs with the same identity wait for each other's orphaned scripts and recover their results. */
  readonly stateIdentity: string;
  /** shellform's own environment, which scripts inherit. */
  readonly environment: Dict<string | undefined>;
  /** Where `ssh` runs, and so where relative paths in its options start. */
  readonly cwd: string;
}

/** Everything that one run needs in order to run scripts against one state. */
export interface Workspace extends ScriptRunner {
  readonly recovery: Recovery;
  /** As many scripts as the system's limits allow at once, if that is fewer than wanted. */
  limitParallelism(wanted: number): number;
  /** Ends the process group of every running script at once. No more will start. */
  killAll(): void;
  /** Call once no script is running. Results that were not released stay for the next run. */
  close(): Promise<void>;
}

export async function openWorkspace(options: WorkspaceOptions): Promise<Workspace> {
  const folder = stateFolder(options.stateIdentity);
  const { recovery, busy } = await recoverEarlierRuns(folder, options);
  const kill = new AbortController();
  let loading: Promise<Dispatcher> | undefined;
  const settings = { ...options, stateFolder: folder, busy, kill: kill.signal };
  // Loaded on first use, so that a run without scripts does not pay for execa.
  const dispatcher = (): Promise<Dispatcher> =>
    (loading ??= import('./dispatcher.ts').then(({ Dispatcher }) => new Dispatcher(settings)));
  return {
    recovery,
    run: async (job) => (await dispatcher()).run(job),
    captureSecret: async (command, directory) => (await dispatcher()).captureSecret(command, directory),
    limitParallelism: (wanted) => limitParallelism(wanted, options.emit),
    killAll: () => kill.abort(),
    close: async () => (await loading)?.close(),
  };
}
