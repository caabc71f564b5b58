import { accessSync, constants } from 'node:fs';
import { createServer } from 'node:net';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { cleanEnvironment, removeFolder, until } from '../project.ts';

/** The path of a program that the test needs. A missing one fails the test and says what to install. */
export function requireProgram(name, install) {
  for (const folder of [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin']) {
    try {
      accessSync(join(folder, name), constants.X_OK);
      return join(folder, name);
    } catch {
      // Not in this folder.
    }
  }
  throw new Error(`${name} is not on PATH. Install ${install}; docs/contributing.md has the commands.`);
}

export function freePort() {
  return new Promise<number>((resolve, reject) => {
    const probe = createServer().on('error', reject);
    probe.listen(0, '127.0.0.1', () => {
      const { port } = probe.address();
      probe.close(() => resolve(port));
    });
  });
}

/** Starts a server process and waits until `ready` says so. `stop` ends that process alone. */
export async function startServer(program, args, { ready, env = {}, stopSignal = 'SIGKILL', ...options }) {
  const child = execa(program, args, {
    env: { ...cleanEnvironment, ...env },
    extendEnv: false,
    stdin: 'ignore',
    buffer: false,
    all: true,
    reject: false,
    ...options,
  });
  let log = '';
  child.all.on('data', (chunk) => {
    log = (log + chunk).slice(-8000);
  });
  let running = true;
  const ended = new Promise((resolve) => child.on('exit', resolve).on('error', resolve)).then(() => {
    running = false;
  });
  const stop = async () => {
    if (running && child.pid) child.kill(stopSignal);
    await ended;
  };
  try {
    await until(async () => {
      if (!running) throw new Error(`${program} exited before it was ready:\n${log}`);
      return Promise.resolve()
        .then(ready)
        .catch(() => false);
    }, program);
  } catch (error) {
    await stop();
    throw error;
  }
  return { pid: child.pid, stop, log: () => log };
}

/** A server whose data is in `dir`. `halt` and `resume` keep the data; `stop` removes it. */
export function restartable(dir, start) {
  let server: Awaited<ReturnType<typeof startServer>> | undefined;
  const resume = async () => {
    server ??= await start();
  };
  const halt = async () => {
    await server?.stop();
    server = undefined;
  };
  const stop = async () => {
    await halt();
    await removeFolder(dir);
  };
  return { resume, halt, stop };
}
