import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { droppingOnReset } from './http-proxy.ts';

/**
 * A JSON API on loopback that keeps `objects` under /hooks. Its ids need escaping in a URL, and it lists two objects
 * a page: with a Link header, or with `?wrapped` as `{results, next}`. Each entry of `faults`, such as
 * `['POST', 429]`, spoils the next request of that method. `lost` does the work and then drops the connection, and
 * `ignored` reports success without doing it.
 */
export async function startRestApi(token = 'rest-test-token') {
  const objects = new Map();
  const api = { objects, token, faults: [], requests: [], url: '', nextPageHost: '' };
  let count = 0;

  function answer(method, url, body) {
    const [, collection, segment] = url.pathname.split('/');
    const id = segment && decodeURIComponent(segment);
    if (collection !== 'hooks' || (id && !objects.has(id))) return [404, { error: 'not found' }];
    if (!id && method === 'GET') {
      const page = Number(url.searchParams.get('page') ?? 0);
      const results = [...objects.values()].slice(page * 2, page * 2 + 2);
      url.searchParams.set('page', page + 1);
      const next = objects.size > page * 2 + 2 ? `${api.nextPageHost}/hooks${url.search}` : null;
      if (url.searchParams.has('wrapped')) return [200, { results, next }];
      return [200, results, next ? { link: `</hooks>; rel="first", <${next}>; rel="next"` } : {}];
    }
    if (method === 'GET') return [200, { ...objects.get(id), seen: ++count }];
    if (method === 'DELETE') return [200, { deleted: objects.delete(id) }];
    const object = { ...(method === 'PATCH' && objects.get(id)), ...JSON.parse(body), id: id || `a/b ?#${++count}` };
    if (!object.name) return [422, { error: 'name is required' }];
    objects.set(object.id, object);
    return id ? [200, object] : [201, { ...object, signing_key: 'shown-only-once' }];
  }

  const handle = droppingOnReset(async (request, response) => {
    const { method, headers } = request;
    const body = await text(request);
    api.requests.push({ method, headers });
    const send = (status, json, extra = {}) => response.writeHead(status, extra).end(JSON.stringify(json));
    if (headers.authorization !== `Bearer ${token}`) return send(401, { error: 'bad token' });
    const fault = api.faults[0]?.[0] === method ? api.faults.shift()[1] : undefined;
    if (typeof fault === 'number') return send(fault, { error: 'not now' }, { 'retry-after': '0' });
    if (fault === 'ignored') return send(200, {});
    const reply = answer(method, new URL(request.url, api.url), body);
    return fault === 'lost' ? request.socket.destroy() : send(...reply);
  });
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  api.url = `http://127.0.0.1:${server.address().port}`;
  return Object.assign(api, { stop: () => server.close().closeAllConnections() });
}
