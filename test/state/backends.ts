// The three stores as a test sees them. `contents` gives every stored byte of a state, by name.
// `plant` stores a snapshot, the lines of a journal and a history as releases lay them out, without any of today's code.
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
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
    async plant(url, snapshot, lines, history) {
      writeFileSync(url, snapshot);
      if (lines.length > 0) writeFileSync(`${url}.journal`, lines.join(''));
      if (history) writeFileSync(`${url}.history`, history);
    },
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
    async plant(url, snapshot, lines, history) {
      const columns = 'name text, part text, line integer, content bytea NOT NULL, PRIMARY KEY (name, part, line)';
      await server.query(`CREATE TABLE IF NOT EXISTS shellform_state (${columns})`);
      const name = new URL(url).searchParams.get('name');
      const put = (part, line, text) =>
        server.query('INSERT INTO shellform_state VALUES ($1, $2, $3, $4)', [name, part, line, Buffer.from(text)]);
      await put('snapshot', 0, snapshot);
      for (const [index, line] of lines.entries()) await put('journal', index + 1, line);
      if (history) await put('history', 0, history);
    },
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
    async plant(url, snapshot, lines, history) {
      const put = (suffix, body) => server.request(new URL(url).pathname + suffix, { method: 'PUT', body });
      const header = { id: 'a'.repeat(24), segments: Math.min(1, lines.length) };
      await put('', snapshot);
      if (history) await put('.history', history);
      if (lines.length > 0) await put(`.journal-${header.id}-0`, lines[0]);
      await put('.journal', `${JSON.stringify(header)}\n${lines.slice(1).join('')}`);
    },
    async contents(url) {
      const text = async (path) => (await server.request(path)).text();
      const listing = await text(`?list-type=2&prefix=${url.split('/')[3]}/`);
      const keys = [...listing.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, key]) => key);
      return Object.fromEntries(await Promise.all(keys.map(async (key) => [key, await text(`/${key}`)])));
    },
  }));
}
