import { type Address, formatAddress, type Step, tryParseAddress } from '../../model/address.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import { distinctNeeds } from '../check/graph.ts';
import { type Named, type Names, namesOf, type Section, undeclared } from '../check/references.ts';
import type { AddressLiteral, Need } from '../declarations.ts';
import type { Literal, SpecParser } from './parser.ts';

// The fields that name other declarations by address.

/** The declarations along an address. */
interface Followed {
  /** Each step that is declared, up to the first that is not. */
  readonly found: readonly { readonly step: Step; readonly named: Named }[];
  readonly missing?: { readonly section: Section; readonly name: string; readonly names: Names };
}

function follow({ modules, block }: Address, start: Names): Followed {
  const steps: [Section, Step][] = modules.map((step) => ['modules', step]);
  if (block) steps.push([block.kind === 'data' ? 'data' : 'resources', block]);
  const found: Followed['found'][number][] = [];
  let names: Names | undefined = start;
  for (const [section, step] of steps) {
    // The module failed to load, so the names inside it cannot be checked.
    if (!names) break;
    const named: Named | undefined = names[section].get(step.name);
    if (!named) return { found, missing: { section, name: step.name, names } };
    found.push({ step, named });
    names = named.module && namesOf(named.module);
  }
  return { found };
}

/** Reports the text unless it is an address that `fits`. */
function parse(
  parser: SpecParser,
  { text, location }: Literal,
  wanted: string,
  fits: (address: Address) => boolean,
): Address | undefined {
  const address = tryParseAddress(text);
  if (address && fits(address)) return address;
  const respelled = text.replace(/^resources?\./, '').replace(/^modules\./, 'module.');
  const other = tryParseAddress(respelled);
  const hint = other && fits(other) ? `Did you mean "${respelled}"?` : `Write ${wanted}.`;
  parser.report(`${JSON.stringify(text)} is not ${wanted}.`, hint, location);
  return undefined;
}

function isLocalName({ modules, block }: Address): boolean {
  const steps = block ? [...modules, block] : modules;
  return steps.length === 1 && steps[0]?.key === undefined;
}

function needsFor(parser: SpecParser, address: Address | undefined, { location }: Literal): Need[] {
  if (!address) return [];
  const { missing } = follow(address, parser.file.names);
  if (missing) {
    parser.file.problems.push(undeclared(missing.section, missing.name, missing.names, location));
    return [];
  }
  const { block, modules } = address;
  const [call] = modules;
  if (call) return (['call', 'module'] as const).map((kind) => ({ kind, name: call.name, location }));
  return block ? [{ kind: block.kind, name: block.name, location }] : [];
}

function readNames(
  parser: SpecParser,
  node: YamlNode,
  field: string,
  wanted: string,
  fits: (address: Address) => boolean,
): Need[] {
  return parser.literals(node, field).flatMap((item) => needsFor(parser, parse(parser, item, wanted, fits), item));
}

export function readDependsOn(parser: SpecParser, node: YamlNode): Need[] {
  const wanted = 'a name from this file with no key, such as web, data.image or module.net';
  return readNames(parser, node, 'depends_on', wanted, isLocalName);
}

export function readTriggeredBy(parser: SpecParser, node: YamlNode, field: string): Need[] {
  const fits = (address: Address): boolean => isLocalName(address) && isResource(address);
  return distinctNeeds(readNames(parser, node, field, 'the name of a resource in this file, with no key', fits));
}

function isResource(address: Address): boolean {
  return address.block?.kind === 'resource';
}

/** A secret's `from`. Its keys may be expressions, but its names may not. */
export function readSecretSource(parser: SpecParser, from: Literal): Need[] {
  const written = { ...from, text: from.text.replace(/\["?[^[\]]*\$\{\{.*?\}\}[^[\]]*\]/gs, '[key]') };
  const wanted = 'an address such as db, db[key] or data.token';
  const address = parse(parser, written, wanted, ({ block }) => block !== undefined);
  for (const { step, named } of address ? follow(address, parser.file.names).found : []) {
    if (named.repeated === (step.key !== undefined)) continue;
    const [has, hint] = named.repeated
      ? ['has', `Name one instance: ${step.name}[key].`]
      : ['has no', 'Remove the key.'];
    parser.report(`"${step.name}" ${has} "for_each".`, hint, from.location);
  }
  return needsFor(parser, address, from);
}

const FORMER_ADDRESS = {
  resource: { wanted: 'the address of a resource, such as web, web[key] or module.net.web', fits: isResource },
  module: { wanted: 'the address of a module, such as module.net', fits: (address: Address) => !address.block },
  either: {
    wanted: 'the address of a resource or a module',
    fits: (address: Address) => address.block?.kind !== 'data',
  },
};

/** `moved_from` and `forget`: addresses that the spec no longer declares. */
export function readFormerAddresses(
  parser: SpecParser,
  node: YamlNode,
  field: string,
  kind: keyof typeof FORMER_ADDRESS,
): AddressLiteral[] {
  return parser.literals(node, field).flatMap((item) => {
    const address = parse(parser, item, FORMER_ADDRESS[kind].wanted, FORMER_ADDRESS[kind].fits);
    if (!address) return [];
    const { found, missing } = follow(address, parser.file.names);
    // Whether a key is still in the spec shows only once `for_each` is evaluated.
    if (!missing && found.every(({ step }) => step.key === undefined)) {
      const hint = `Remove its declaration, or take it out of "${field}".`;
      parser.report(`"${field}" names ${item.text}, which is still in the spec.`, hint, item.location);
    }
    return [{ address: formatAddress(address), location: item.location }];
  });
}
