import { symlinkSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { temporaryFolder } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';
import { startDropbear, startSshd } from '../support/services/sshd.ts';
import { openRig } from './rig.ts';

/** A rig whose scripts run on this server. */
export function openRigOn(server, options = {}) {
  return openRig({ environment: server.env, defaults: { connection: { host: 'box' } }, ...options });
}

async function forThisTest(starting) {
  const server = await starting;
  onTestFinished(server.stop);
  return server;
}

export const ownSshd = (options) => forThisTest(startSshd(options));
export const ownDropbear = (options) => forThisTest(startDropbear(options));

/** A folder for PATH, with only the programs that the manual asks of a host. */
export function fewPrograms() {
  const bin = temporaryFolder();
  for (const name of ['sh', 'cat', 'dd', 'env', 'mkdir', 'mkfifo', 'rm', 'sleep']) {
    symlinkSync(requireProgram(name, 'coreutils'), join(bin, name));
  }
  return bin;
}

/** A second port that leads to a server. `cut` drops its connections, and `close` refuses new ones too. */
export async function startRelay(port) {
  const sockets = new Set();
  const relay = createServer((client) => {
    const server = connect(port, '127.0.0.1');
    for (const socket of [client, server]) sockets.add(socket.on('error', () => undefined));
    client.pipe(server).pipe(client);
  });
  await new Promise((listening) => relay.listen(0, '127.0.0.1', listening));
  const cut = () => {
    for (const socket of sockets) socket.destroy();
  };
  const close = () => {
    cut();
    relay.close();
  };
  onTestFinished(close);
  return { port: relay.address().port, cut, close };
}
