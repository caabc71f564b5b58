import { expect, onTestFinished, test } from 'vitest';
import { freePort, requireProgram, startServer } from '../support/services/server.ts';
import { Example } from './example.ts';

test('makes a webhook, updates it, repairs drift and deletes it, with a new token each time', async () => {
  const env = { API_URL: `http://127.0.0.1:${await freePort()}`, API_KEY: 'key-for-the-test', no_proxy: '*' };
  const example = new Example('rest-api', env);
  example.spyOn(requireProgram('curl', 'curl'));
  example.spyOn(requireProgram('jq', 'jq'));
  const server = await startServer(process.execPath, [example.path('server.mjs')], {
    env,
    ready: () => fetch(env.API_URL),
  });
  onTestFinished(server.stop);
  const send = async (credential, method, path, body?) => {
    const headers = { authorization: `Bearer ${credential}` };
    return (await fetch(env.API_URL + path, { method, headers, body: JSON.stringify(body) })).json();
  };
  const api = async (...request) => send((await send(env.API_KEY, 'POST', '/tokens')).token, ...request);
  const declare = (deploys) => Object.assign(example.env, { SHELLFORM_VAR_webhooks: JSON.stringify({ deploys }) });
  const address = 'module.webhook[deploys].object';

  declare({ url: 'not a URL' });
  expect((await example.fails('apply', '-y')).all).toContain('422');
  example.env.SHELLFORM_VAR_webhooks = undefined;
  const { all } = await example.converge({ [address]: 'create' });
  const id = (await example.outputs()).ids.deploys;

  const wanted = { url: 'https://example.com/?q="$(x)"&y', events: ['release', 'push'] };
  declare(wanted);
  await example.converge({ [address]: 'update' });
  await api('PUT', `/webhooks/${id}`, { ...wanted, name: 'deploys', unmanaged: true });
  await example.settled();
  await api('PUT', `/webhooks/${id}`, { ...wanted, name: 'deploys', events: [] });
  await example.converge({ [address]: 'update' });
  expect(await api('GET', '/webhooks')).toMatchObject([{ id, ...wanted }]);

  await api('DELETE', `/webhooks/${id}`);
  await example.converge({ [address]: 'create' });

  example.env.API_KEY = 'wrong';
  expect((await example.fails('destroy', '-y')).all).toContain('401');
  example.env.API_KEY = env.API_KEY;
  const stored = example.read('shellform.state.json');
  await example.destroy();
  expect([await api('GET', '/webhooks'), await example.addresses()]).toEqual([[], []]);
  const commands = example.calls().join('\n');
  expect(commands).toContain('/tokens');
  expect(all + stored + commands).not.toMatch(/token-\w{8}|key-for-the-test/);
});
