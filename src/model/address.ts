import { UserError } from './diagnostic.ts';
import { tryParseJson } from './util/json.ts';

export interface Step {
  readonly name: string;
  readonly key?: string;
}

export type BlockKind = 'resource' | 'data';

/** A module, a block or an instance. Addresses travel as text, in the form `formatAddress` gives. */
export interface Address {
  readonly modules: readonly Step[];
  /** Absent in the address of a module. */
  readonly block?: Step & { readonly kind: BlockKind };
}

const BARE_KEY = /^(?!\s)[^[\]"\\\p{Cc}\p{Cs}]+(?<!\s)$/u;

export function withKey(address: string, key: string | undefined): string {
  if (key === undefined) return address;
  return `${address}[${BARE_KEY.test(key) ? key : JSON.stringify(key)}]`;
}

export function formatAddress({ modules, block }: Address): string {
  const parts = modules.map(({ name, key }) => withKey(`module.${name}`, key));
  if (block) parts.push(withKey(block.kind === 'data' ? `data.${block.name}` : block.name, block.key));
  return parts.join('.');
}

const STEP = /(?:(module|data)\.)?([A-Za-z_][\w-]*)(?:\[(?:("(?:[^"\\]|\\.)*")|([^[\]"][^[\]]*))\])?(\.(?!$)|$)/y;

export function tryParseAddress(text: string): Address | undefined {
  const modules: Step[] = [];
  STEP.lastIndex = 0;
  do {
    const match = STEP.exec(text);
    if (!match) return undefined;
    const [, prefix, name = '', quoted, bare, dot] = match;
    const key = quoted === undefined ? bare : (tryParseJson(quoted) as string | undefined);
    if (quoted !== undefined && key === undefined) return undefined;
    const step = key === undefined ? { name } : { name, key };
    if (prefix !== 'module') {
      return dot ? undefined : { modules, block: { kind: prefix ? 'data' : 'resource', ...step } };
    }
    modules.push(step);
  } while (STEP.lastIndex < text.length);
  return { modules };
}

export function parseAddress(text: string): Address {
  const address = tryParseAddress(text);
  if (address) return address;
  throw new UserError({
    message: `${JSON.stringify(text)} is not an address.`,
    hint: 'Addresses look like web, web[key], data.image or module.net[eu].web.',
  });
}

/** Turns what a user typed, such as `web["key"]`, into the form that the state uses. */
export function normalizeAddress(text: string): string {
  return formatAddress(parseAddress(text));
}

/** Leaves out the block's key, and the keys of all but the first `kept` modules. */
export function withoutKeys({ modules, block }: Address, kept = 0): Address {
  return {
    modules: modules.map((step, index) => (index < kept ? step : { name: step.name })),
    block: block && { kind: block.kind, name: block.name },
  };
}

/** The address of an instance without its own key. Keys of modules stay. */
export function blockOf(instance: string): string {
  return instance.endsWith(']') ? formatAddress(withoutKeys(parseAddress(instance), Infinity)) : instance;
}

export function keyOf(instance: string): string | undefined {
  return instance.endsWith(']') ? parseAddress(instance).block?.key : undefined;
}

/** The address with no key at all, which names a declaration. */
export function declarationOf(address: string): string {
  return address.includes('[') ? formatAddress(withoutKeys(parseAddress(address))) : address;
}

/** Whether `address` is `pattern` or lies inside it. A step without a key covers every key. */
export function covers(pattern: Address, address: Address): boolean {
  const stepCovers = (outer: Step, inner: Step | undefined): boolean =>
    outer.name === inner?.name && (outer.key === undefined || outer.key === inner.key);
  if (!pattern.modules.every((step, index) => stepCovers(step, address.modules[index]))) return false;
  if (!pattern.block) return true;
  return (
    pattern.modules.length === address.modules.length &&
    pattern.block.kind === address.block?.kind &&
    stepCovers(pattern.block, address.block)
  );
}
