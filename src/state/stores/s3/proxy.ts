import { BlockList, isIP } from 'node:net';
import type { Variables } from '../../../platform/machine.ts';

/** The proxy that HTTPS_PROXY or HTTP_PROXY names for a URL, unless NO_PROXY exempts it. Lower case comes first. */
export function proxyFor(url: URL, variables: Variables): URL | undefined {
  const variable = (name: string): string => (variables[name.toLowerCase()] || variables[name] || '').trim();
  const name = url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const given = variable(name);
  const exemptions = variable('NO_PROXY')
    .toLowerCase()
    .split(/[\s,]+/);
  if (!given || exemptions.some((entry) => exempts(entry, url))) return undefined;
  const proxy = given.includes('://') ? given : `http://${given}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  throw new Error(`${name} must be an http:// or https:// URL`);
}

/** An entry is `*`, a network such as `10.0.0.0/8`, or an address or a domain, with or without a port. */
function exempts(entry: string, url: URL): boolean {
  const host = withoutBrackets(url.hostname);
  if (entry === '*' || entry === host) return true;
  const [, network = '', bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (bits !== undefined) return isInNetwork(host, network, Number(bits));
  const [, name = '', port] = /^\*?\.?(.+?)(?::(\d+))?$/.exec(entry) ?? [];
  if (port !== undefined && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  return name !== '' && (host === withoutBrackets(name) || (!isIP(host) && host.endsWith(`.${name}`)));
}

function isInNetwork(host: string, network: string, bits: number): boolean {
  const version = isIP(host);
  if (version === 0 || version !== isIP(network) || bits > (version === 4 ? 32 : 128)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(network, bits, family);
  return list.check(host, family);
}

function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}
