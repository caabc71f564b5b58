// The three stores as a test sees them. `contents` gives every stored byte of a state, by name.
import { randomUUID } from 'node:crypto';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, beforeEach } from 'vitest';
import { temporaryFolder } from '../support/project.ts';
import { startMinio } from '../support/services/minio.ts';
import { startPostgres } from '../support/services/postgres.ts';
import { filesIn } from './support.ts';

export function fileBackend() {
  return {
    env: {},
    newUrl: () => join(temporaryFolder(), 'state.json'),
    contents: async (url) =>
      Object.fromEntries(Object.entries(filesIn(dirname(url))).filter(([name]) => name.startsWith(basename(url)))),
  };
}

/** A server for the tests of the enclosing suite, running at the start of each. */
function served(start, describeStore) {
  const backend = { hasServer: true };
  beforeAll(async () => {
    const server = await start();
    Object.assign(backend, { server, env: server.env }, describeStore(server));
  });
  beforeEach(() => backend.server.resume());
  afterAll(() => backend.server?.stop());
  return backend;
}

export function postgresBackend() {
  return served(startPostgres, (server) => ({
    newUrl: () => `${server.url}?name=${randomUUID()}`,
    async contents(url) {
      const [{ table }] = await server.query(`SELECT to_regclass('shellform_state') AS "table"`);
      const name = new URL(url).searchParams.get('name');
      const rows = table ? await server.query('SELECT * FROM shellform_state WHERE name = $1', [name]) : [];
      return Object.fromEntries(rows.map((row) => [`${row.part} ${row.line}`, row.content.toString('latin1')]));
    },
  }));
}

export function s3Backend() {
  return served(startMinio, (server) => ({
    // Keeps the tests of a server that stays down from waiting for two minutes.
    env: { ...server.env, AWS_MAX_ATTEMPTS: '4' },
    newUrl: () => `s3://${server.bucket}/${randomUUID()}/state.json`,
    async contents(url) {
      const text = async (path) => (await server.request(path)).text();
      const listing = await text(`?list-type=2&prefix=${url.split('/')[3]}/`);
      const keys = [...listing.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key);
      return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await text(`/${key}`)])));
    },
  }));
}
