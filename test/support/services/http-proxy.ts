import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createServer as createTlsServer, request as tlsRequest } from 'node:https';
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

/** Wraps an async request handler. A broken connection ends its request alone; any other error fails the run. */
export const droppingOnReset = (handle) => (incoming, outgoing) =>
  handle(incoming, outgoing).catch((error) => {
    outgoing.destroy();
    if (error.code !== 'ECONNRESET' && error.code !== 'EPIPE') throw error;
  });

/** Sends a request on a connection of its own, since a server may close a kept one just as it is used again. */
export async function sendOnce(url, options, body) {
  const reply = await new Promise((resolve, reject) => {
    const send = url.startsWith('https:') ? tlsRequest : request;
    send(url, { ...options, agent: false }, resolve)
      .on('error', reject)
      .end(body);
  });
  return { status: reply.statusCode, headers: reply.headers, body: await buffer(reply) };
}

/**
 * Stands in front of `target` for the current test, and gives its own URL. `interfere` gets each request and a
 * function that forwards it, perhaps with other headers. It gives the answer, or nothing to drop the connection.
 */
export async function startInterceptor(target, interfere, tls?) {
  const handle = droppingOnReset(async (incoming, outgoing) => {
    const { method, url } = incoming;
    const body = await buffer(incoming);
    const forward = (headers = incoming.headers) => {
      const { pathname, search } = new URL(url, target);
      return sendOnce(target + pathname + search, { method, headers }, body);
    };
    const answer = await interfere({ method, url, headers: incoming.headers, body }, forward);
    if (answer) outgoing.writeHead(answer.status, answer.headers).end(answer.body);
    else outgoing.destroy();
  });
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
