import { type Address, formatAddress, type Step, tryParseAddress } from '../../model/address.ts';
import type { Dict } from '../../model/util/dict.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import { distinctNeeds } from '../check/graph.ts';
import { type Named, type Names, namesOf, type Section, undeclared } from '../check/references.ts';
import type { AddressLiteral, Move, Need } from '../declarations.ts';
import { childOf, holdsExpression, type Literal, literalOf, type SpecParser } from './parser.ts';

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

/** The addresses that each field takes, and how a message describes them. */
const FORMS = {
  dependency: { wanted: 'a name from this file with no key, such as web, data.image or module.net', fits: isLocalName },
  trigger: {
    wanted: 'the name of a resource or a module in this file, with no key',
    fits: (address) => isLocalName(address) && address.block?.kind !== 'data',
  },
  secret: { wanted: 'an address such as db, db[key] or data.token', fits: ({ block }) => block !== undefined },
  resource: { wanted: 'the address of a resource, such as web, web[key] or module.net.web', fits: isResource },
  module: { wanted: 'the address of a module, such as module.net', fits: ({ block }) => !block },
  either: { wanted: 'the address of a resource or a module', fits: ({ block }) => block?.kind !== 'data' },
  inside: { wanted: 'the address of a resource in the module, such as role', fits: isResource },
} satisfies Dict<{ wanted: string; fits(address: Address): boolean }>;

type Form = keyof typeof FORMS;

/** Reports the text unless it is an address of that form. */
function parse(parser: SpecParser, { text, location }: Literal, form: Form): Address | undefined {
  const { wanted, fits } = FORMS[form];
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

function isResource(address: Address): boolean {
  return address.block?.kind === 'resource';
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

/** `depends_on` and `*_triggered_by`: names from the same file. */
export function readNames(parser: SpecParser, node: YamlNode, field: string, form: Form): Need[] {
  const needs = parser.literals(node, field).flatMap((item) => needsFor(parser, parse(parser, item, form), item));
  return distinctNeeds(needs);
}

/** The sources of a trigger, as addresses that start from its file. */
export function triggerSources(needs: readonly Need[]): string[] {
  return needs.flatMap((need) => {
    if (need.kind === 'module') return `module.${need.name}`;
    return need.kind === 'resource' ? need.name : [];
  });
}

/** A secret's `from`. Its keys may be expressions, but its names may not. */
export function readSecretSource(parser: SpecParser, from: Literal): Need[] {
  const written = { ...from, text: from.text.replace(/\["?[^[\]]*\$\{\{.*?\}\}[^[\]]*\]/gs, '[key]') };
  const address = parse(parser, written, 'secret');
  for (const { step, named } of address ? follow(address, parser.file.names).found : []) {
    if (named.repeated === (step.key !== undefined)) continue;
    const [has, hint] = named.repeated
      ? ['has', `Name one instance: ${step.name}[key].`]
      : ['has no', 'Remove the key.'];
    parser.report(`"${step.name}" ${has} "for_each".`, hint, from.location);
  }
  return needsFor(parser, address, from);
}

/** `moved_from` and `forget`: addresses that the spec no longer declares. */
export function readFormerAddresses(parser: SpecParser, node: YamlNode, field: string, form: Form): AddressLiteral[] {
  return parser.literals(node, field).flatMap((item) => {
    const address = parse(parser, item, form);
    if (!address) return [];
    checkUndeclared(parser, address, item, field);
    return [{ address: formatAddress(address), location: item.location }];
  });
}

function checkUndeclared(parser: SpecParser, address: Address, { text, location }: Literal, field: string): void {
  const { found, missing } = follow(address, parser.file.names);
  // Whether a key is still in the spec shows only once `for_each` is evaluated.
  if (missing || found.some(({ step }) => step.key !== undefined)) return;
  const hint = `Remove its declaration, or take it out of "${field}".`;
  parser.report(`"${field}" names ${text}, which is still in the spec.`, hint, location);
}

/** In a map, the key is an instance's new key. On a module call it may instead say where in the module a resource goes. */
export function readMoves(parser: SpecParser, name: string, node: YamlNode, kind: 'resource' | 'module'): Move[] {
  const map = childOf(node, 'moved_from');
  if (map?.kind !== 'map') return readFormerAddresses(parser, node, 'moved_from', kind);
  return [...map.entries].flatMap(([key, entry]): Move | never[] => {
    const source = literalOf(entry.node, 'moved_from', parser.file.problems);
    const address = source && parse(parser, source, kind === 'module' ? 'either' : kind);
    if (!source || !address) return [];
    const move = { address: formatAddress(address), location: source.location };
    // A declaration that gains `for_each` names itself.
    if (move.address !== (kind === 'module' ? `module.${name}` : name))
      checkUndeclared(parser, address, source, 'moved_from');
    if (kind === 'module' && address.block) {
      const inside = readAddressInside(parser, name, { text: key, location: entry.keyLocation });
      return inside ? { ...move, inside } : [];
    }
    if (holdsExpression(key)) parser.report('A key cannot hold an expression.', 'Write it out.', entry.keyLocation);
    if (childOf(node, 'for_each')) return { ...move, key };
    const message = `"moved_from" gives the key ${JSON.stringify(key)} to "${name}", which has no "for_each".`;
    parser.report(message, 'Write the old address alone, with no key before it.', entry.keyLocation);
    return [];
  });
}

function readAddressInside(parser: SpecParser, call: string, written: Literal): Address | undefined {
  const module = parser.file.names.modules.get(call)?.module;
  const address = parse(parser, written, 'inside');
  if (!address || !module) return undefined;
  const { found, missing } = follow(address, namesOf(module));
  if (missing) parser.file.problems.push(undeclared(missing.section, missing.name, missing.names, written.location));
  for (const { step, named } of found) {
    if (step.key === undefined || named.repeated) continue;
    parser.report(`"${step.name}" has no "for_each".`, 'Remove the key.', written.location);
  }
  return address;
}
