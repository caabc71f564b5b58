import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { droppingOnReset, listen } from '../support/services/http-proxy.ts';
import { startRestApi } from '../support/services/rest-api.ts';
import { Caller, ODD, passesOwnTests } from './support.ts';

const OBJECT = 'module.it.object';

/** An API that holds three pages of other people's objects, and a project that uses it. */
async function setUp(vars = {}, query = '') {
  const api = await startRestApi();
  onTestFinished(api.stop);
  for (const id of ['1', '2', '3', '4', '5']) api.objects.set(id, { id, name: `other ${id}` });
  const project = new Caller(
    'http',
    { collection_url: `${api.url}/hooks${query}`, body: { name: ODD }, match: ['name'], ...vars },
    { defaults: { secrets: { HTTP_BEARER_TOKEN: { env: 'API_TOKEN' } }, timeout: { verify_delete: '1s' } } },
  );
  project.env = { API_URL: api.url, API_TOKEN: api.token };
  return { api, project };
}

test('it passes its own tests', async () => {
  const { api, project } = await setUp();
  await passesOwnTests('http', project.env);
  expect(api.objects.size).toBe(5);
});

test('only a 404 means gone, only the fields of the body drift, and a delete is verified', async () => {
  const body = { name: ODD, retry: { times: 1 } };
  const { api, project } = await setUp({ body, output_fields: ['signing_key'], headers: { Accept: 'text/json' } });
  project.spyOn('curl', 'jq');
  api.faults.push(['GET', 503], ['POST', 429], ['POST', 429]);
  await project.apply();
  const { id, fields } = await project.results();
  expect(api.objects.get(id)).toEqual({ id, ...body });
  expect(fields).toEqual({ signing_key: 'shown-only-once' });
  expect(api.requests.at(-1).headers.accept).toBe('text/json');
  expect(project.calls().join('\n') + project.read('shellform.state.json')).not.toContain(api.token);

  api.objects.get(id).retry.added = true;
  await project.settled();
  api.objects.get(id).retry.times = 2;
  await project.apply();
  expect(api.objects.get(id).retry).toEqual({ times: 1 });
  expect((await project.results()).fields).toEqual(fields);

  api.faults.push(['GET', 403]);
  expect((await project.fails('plan')).all).toContain(': 403');
  api.faults.push(...Array(50).fill(['DELETE', 'ignored']));
  await project.fails('destroy', '-y');
  api.stop();
  expect((await project.fails('destroy', '-y')).all).toContain('no reply');
  expect(await project.addresses()).toEqual([OBJECT]);
});

test.each(['', '?wrapped'])('after a lost reply, it finds its object on the last page of /hooks%s', async (query) => {
  const { api, project } = await setUp({}, query);
  api.faults.push(['POST', 'lost']);
  await project.apply();
  expect(api.objects.size).toBe(6);
  expect(api.objects.get((await project.results()).id).name).toBe(ODD);
  await project.destroy();
  expect([...api.objects.keys()]).toEqual(['1', '2', '3', '4', '5']);
});

test("someone else's object is taken over only when asked", async () => {
  const { api, project } = await setUp({ body: { name: 'other 5', active: true } });
  expect((await project.fails('apply', '-y')).all).toContain('"import: true"');
  await project.fails('destroy', '-y');
  expect(api.requests.every(({ method }) => method === 'GET')).toBe(true);

  project.set({ import: true });
  await project.apply();
  expect(api.objects.get('5')).toEqual({ id: '5', name: 'other 5', active: true });

  await project.ok('state', 'rm', OBJECT);
  project.set({ import: 2, match: null, body: { name: 'mine' } });
  await project.apply();
  expect(api.objects.get('2').name).toBe('mine');
});

test('the token never follows a link to another server', async () => {
  const [{ api, project }, other] = [await setUp(), await startRestApi()];
  onTestFinished(other.stop);
  api.nextPageHost = other.url;
  expect((await project.fails('apply', '-y')).all).toContain('is not fetched');
  expect(other.requests).toEqual([]);
});

/** An API that wraps everything, nests its ids, lists one object a page, and wants a password and a key. */
async function startWrappingApi() {
  const objects = new Map([['7', { meta: { uid: 7 }, name: 'other', secret: 'of-another' }]]);
  const writes = [];
  const handle = droppingOnReset(async (request, response) => {
    const send = (status, json?) => response.writeHead(status).end(JSON.stringify(json));
    const { method, headers } = request;
    const login = Buffer.from(headers.authorization?.replace('Basic ', '') ?? '', 'base64').toString();
    if (login !== 'ann:pä ss:"1"' || headers['x-key'] !== 'key-one' || headers['x-org'] !== 'org-two') return send(401);
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const [, id] = /^\/hooks\/(?:(\d+)\/)?$/.exec(pathname) ?? [undefined, 'no such path'];
    if (id && !objects.has(id)) return send(404);
    if (method === 'GET' && id) return send(200, { hook: objects.get(id) });
    if (method === 'GET') {
      const page = Number(searchParams.get('page'));
      const more = page + 1 < objects.size ? `?page=${page + 1}` : null;
      return send(200, { notices: [], page: { hooks: [...objects.values()].slice(page, page + 1), more } });
    }
    writes.push(method);
    if (method === 'DELETE') return send(objects.delete(id) ? 204 : 404);
    const uid = Number(id ?? 7 + objects.size);
    const sent = JSON.parse(await text(request)).hook;
    objects.set(`${uid}`, { secret: `signing-secret-${uid}`, ...objects.get(id), ...sent, meta: { uid } });
    return send(200, { hook: objects.get(`${uid}`) });
  });
  return { objects, writes, url: `http://${await listen(createServer(handle))}/hooks/` };
}

test('the vars that name fields, and the other credentials, fit an API that wraps its replies', async () => {
  const api = await startWrappingApi();
  const vars = {
    collection_url: api.url,
    body: { hook: { name: 'mine', level: 1 } },
    match: ['name'],
    id_field: 'meta.uid',
    object_field: 'hook',
    items_field: 'page.hooks',
    next_field: 'page.more',
    update_method: 'PATCH',
    output_fields: ['secret'],
    sensitive: true,
  };
  const secrets = { HTTP_BASIC_AUTH: { env: 'LOGIN' }, HTTP_HEADERS: { env: 'KEYS' } };
  const [project, rival] = [0, 1].map(() => {
    const caller = new Caller('http', vars, { defaults: { secrets } });
    caller.env = { LOGIN: 'ann:pä ss:"1"', KEYS: 'X-Key: key-one\r\nX-Org: org-two\n' };
    return caller;
  });
  project.spyOn('curl', 'jq');
  await project.apply();
  await project.settled();
  expect(await project.results()).toEqual({ id: '8', fields: { secret: 'signing-secret-8' } });
  expect((await rival.fails('apply', '-y')).all).toContain('exists already, with the id 8');

  Object.assign(api.objects.get('8'), { level: 2, secret: 'signing-secret-new' });
  const { all } = await project.apply();
  expect(api.objects.get('8').level).toBe(1);
  expect(all).not.toContain('signing-secret');
  await project.destroy();
  expect([api.writes, [...api.objects.keys()]]).toEqual([['POST', 'PATCH', 'DELETE'], ['7']]);
  expect(project.calls().join('\n')).not.toMatch(/key-one|ann:/);
});
