import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close().closeAllConnections();
  });
  return `127.0.0.1:${server.address().port}`;
}

/**
 * Stands in front of `target` for the current test, and gives its own URL. `interfere` gets each request and a
 * function that forwards it, perhaps with other headers. It gives the answer, or nothing to drop the connection.
 */
export async function startInterceptor(target, interfere, tls?) {
  const handle = async (incoming, outgoing) => {
    const { method, url } = incoming;
    const body = await buffer(incoming);
    const forward = async (headers = incoming.headers) => {
      const { pathname, search } = new URL(url, target);
      const [reply] = await once(request(target + pathname + search, { method, headers }).end(body), 'response');
      return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
    };
    const answer = await interfere({ method, url, headers: incoming.headers, body }, forward);
    if (answer) outgoing.writeHead(answer.status, answer.headers).end(answer.body);
    else outgoing.destroy();
  };
  return `${tls ? 'https' : 'http'}://${await listen(tls ? createTlsServer(tls, handle) : createServer(handle))}`;
}

/** A proxy whose tunnels all lead to `target`, on loopback. `requests` holds what each CONNECT asked for. */
export async function startTunnel(target) {
  const requests = [];
  const server = createServer().on('connect', ({ url, headers }, socket) => {
    requests.push({ url, login: headers['proxy-authorization'] });
    const upstream = connect(new URL(target).port, '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    });
    for (const each of [socket, upstream]) each.on('error', () => socket.destroy() && upstream.destroy());
  });
  return { address: await listen(server), requests };
}
