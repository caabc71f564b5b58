// Which process this is, and whether another one still runs.
import { execFileSync } from 'node:child_process';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname, uptime, userInfo } from 'node:os';
import { errorCode } from '../model/diagnostic.ts';

/** The machine, boot and container in which a pid means one process. A part that the system hides is absent. */
interface PidScope {
  readonly host: string;
  /** An id of the machine that stays the same after a reboot. */
  readonly machine?: string;
  readonly boot?: string;
  readonly namespace?: string;
}

/** Tells one process from any later one with the same pid. It is stored as JSON. */
export interface ProcessIdentity extends PidScope {
  readonly pid: number;
  /** When it started, in the system's own terms. Only ever compared. */
  readonly started?: string;
  /** When it was identified, in milliseconds since 1970. */
  readonly seen: number;
}

/** `unknown`: it ran on another machine or in another container, or the system will not say. */
export type Liveness = 'alive' | 'dead' | 'unknown';

export const IS_LINUX = process.platform === 'linux';

export function userId(): number | undefined {
  return process.geteuid?.();
}

export function userName(): string {
  // Containers often run under a uid that has no name.
  return attempt(() => userInfo().username) ?? `uid ${userId()}`;
}

/** Signals every process in a group. False if none is left. Signal 0 only asks. */
export function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    // To kill(2), 0 and -1 mean our own group and everything.
    return leader > 1 && process.kill(-leader, signal);
  } catch {
    return false;
  }
}

/** How many files this process may have open, and how many processes its user or container may run. */
export function resourceLimits(): { openFiles: number; processes: number } {
  const asLimit = (text: string | undefined): number => Number(text) || Number.POSITIVE_INFINITY;
  if (!IS_LINUX) {
    const [openFiles, processes] = outputOf('/bin/sh', ['-c', 'ulimit -n; ulimit -u'])?.split('\n') ?? [];
    return { openFiles: asLimit(openFiles), processes: asLimit(processes) };
  }
  const limits = readText('/proc/self/limits') ?? '';
  return {
    openFiles: asLimit(/^Max open files +(\d+)/m.exec(limits)?.[1]),
    processes: Math.min(
      asLimit(/^Max processes +(\d+)/m.exec(limits)?.[1]),
      asLimit(readText('/sys/fs/cgroup/pids.max')),
    ),
  };
}

/** Identifies a running process of this machine. On macOS each call starts `ps`. */
export function identifyProcess(pid: number = process.pid): ProcessIdentity {
  return { ...ownScope(), pid, started: inspect(pid)?.started, seen: Date.now() };
}

/** Says `dead` only with proof. A suspended process is alive; a zombie is dead. */
export function livenessOf(identity: ProcessIdentity): Liveness {
  const { host, boot, namespace } = ownScope();
  if (boot === undefined || identity.boot === undefined || identity.namespace !== namespace) return 'unknown';
  // Clones of a running virtual machine share a boot id. A Mac's name changes with its network.
  if (IS_LINUX && identity.host !== host) return 'unknown';
  if (identity.boot !== boot) return ranBeforeReboot(identity) ? 'dead' : 'unknown';
  const found = inspect(identity.pid);
  if (!found) return pidIsFree(identity.pid) ? 'dead' : 'unknown';
  if (found.zombie) return 'dead';
  if (identity.started === undefined) return 'unknown';
  return found.started === identity.started ? 'alive' : 'dead';
}

function ranBeforeReboot(identity: ProcessIdentity): boolean {
  const { host, machine } = ownScope();
  const bootedAt = Date.now() - uptime() * 1000;
  return machine !== undefined && identity.machine === machine && identity.host === host && identity.seen < bootedAt;
}

/** Asks the kernel, since /proc can be set to hide other users' processes. */
function pidIsFree(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return errorCode(error) === 'ESRCH';
  }
}

let scope: PidScope | undefined;

function ownScope(): PidScope {
  scope ??= { host: hostname(), ...(IS_LINUX ? linuxScope() : macScope()) };
  return scope;
}

function linuxScope(): Omit<PidScope, 'host'> {
  const link = (path: string): string | undefined => attempt(() => readlinkSync(path));
  const pids = link('/proc/self/ns/pid');
  // A /proc that was mounted for another pid namespace describes other processes under our numbers.
  if (pids === undefined || link('/proc/self') !== String(process.pid)) return {};
  return {
    machine: readText('/etc/machine-id'),
    boot: readText('/proc/sys/kernel/random/boot_id'),
    // A time namespace shifts the start times that /proc reports.
    namespace: `${pids}${link('/proc/self/ns/time') ?? ''}`,
  };
}

function macScope(): Omit<PidScope, 'host'> {
  // `kern.uuid` names only the kernel's build, so the host name and boot time carry most of the proof of a reboot.
  const [boot, machine] = outputOf('/usr/sbin/sysctl', ['-n', 'kern.bootsessionuuid', 'kern.uuid'])?.split('\n') ?? [];
  return { boot, machine };
}

function inspect(pid: number): { started: string; zombie: boolean } | undefined {
  if (IS_LINUX) {
    const stat = readText(`/proc/${pid}/stat`);
    // The fields are counted from after the program's name, which may hold spaces and brackets.
    const fields = stat?.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields?.[19] ? { started: fields[19], zombie: fields[0] === 'Z' || fields[0] === 'X' } : undefined;
  }
  const [state, ...date] = outputOf('/bin/ps', ['-o', 'state=', '-o', 'lstart=', '-p', `${pid}`])?.split(/\s+/) ?? [];
  return state ? { started: date.join(' '), zombie: state.startsWith('Z') } : undefined;
}

function readText(path: string): string | undefined {
  return attempt(() => readFileSync(path, 'utf8'));
}

function outputOf(program: string, args: readonly string[]): string | undefined {
  const env = { LC_ALL: 'C', TZ: 'UTC' };
  return attempt(() => execFileSync(program, args, { env, encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] }));
}

function attempt(read: () => string): string | undefined {
  try {
    return read().trim() || undefined;
  } catch {
    return undefined;
  }
}

const hooks = new Set<() => void>();

/** Runs `hook` if the process exits before the returned function is called. With no hooks, nothing is listening. */
export function onProcessExit(hook: () => void): () => void {
  if (hooks.size === 0) process.on('exit', runHooks);
  hooks.add(hook);
  return () => {
    hooks.delete(hook);
    if (hooks.size === 0) process.off('exit', runHooks);
  };
}

function runHooks(): void {
  for (const hook of hooks) {
    try {
      hook();
    } catch {
      // Nobody is left to tell, and the other hooks must still run.
    }
  }
}
