import { expect, onTestFinished, test } from 'vitest';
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
