// `moved_from` and `forget`, which name addresses that the spec no longer declares.
import type { Records } from '../../decide/graph/record-graph.ts';
import { type Address, covers, declarationOf, formatAddress, parseAddress, type Step } from '../../model/address.ts';
import type { Diagnostic, Location } from '../../model/diagnostic.ts';
import { append, remember } from '../../model/util/maps.ts';
import { shellQuote } from '../../model/util/text.ts';
import type { BlockDeclaration, ModuleCall, ModuleDeclaration, Move } from '../../spec/declarations.ts';
import { blockIn, callsTo, localAddress, moduleAt } from '../walk/lookup.ts';

type Declared = BlockDeclaration | ModuleCall;

interface Rule extends Pick<Move, 'key' | 'inside'> {
  readonly from: Address;
  readonly location: Location;
  /** Absent for `forget`. */
  readonly to?: Declared;
}

export interface Destination {
  readonly to: string;
  readonly location: Location;
}

export interface FormerAddresses {
  /** By the address on record. */
  readonly moves: Map<string, Destination>;
  /** By the address after any move. */
  readonly forgotten: Map<string, Location>;
  /** Instances that `moved_from` names by key, by the address on record. Some get no new address. */
  readonly keyed: Map<string, Destination & { readonly origin: string }>;
  /** The entries of `moved_from` that match no record. */
  readonly unmatched: Unmatched[];
  readonly errors: Diagnostic[];
}

export interface Unmatched {
  readonly from: Address;
  /** The declaration that has the entry, as an address with no keys. */
  readonly to: string;
  readonly location: Location;
}

export function findFormerAddresses(root: ModuleDeclaration, records: Records): FormerAddresses {
  const found: FormerAddresses = {
    moves: new Map(),
    forgotten: new Map(),
    keyed: new Map(),
    unmatched: [],
    errors: [],
  };
  const rulesByModule = new Map<ModuleDeclaration, Map<string, Rule[]>>();
  const rulesIn = (module: ModuleDeclaration): Map<string, Rule[]> =>
    remember(rulesByModule, module, () => indexRules(module));
  if (root.modules.size === 0 && rulesIn(root).size === 0) return found;
  const taken = new Map<string, string>();
  const matched = new Set<Rule>();
  for (const [from, { moved_from: earlier }] of records) {
    // A move that has yet to find its key starts over, since the entry may have been corrected since.
    const resumed = earlier === undefined ? undefined : follow(root, parseAddress(earlier), rulesIn);
    const origin = earlier !== undefined && resumed?.rules.length ? earlier : from;
    const { to, rules, misfit } = follow(root, parseAddress(origin), rulesIn);
    const rule = rules.at(-1);
    if (!rule) continue;
    for (const each of rules) matched.add(each);
    const keyed = rule.to && rules.find(namesKey);
    if (keyed) found.keyed.set(from, { origin, to, location: keyed.location });
    const { location } = rule;
    const rival = to !== from && (records.has(to) ? to : taken.get(to));
    if (misfit) found.errors.push(keyMismatch(from, misfit, location));
    else if (rival) found.errors.push(bothOnRecord(from, rival, to, location));
    else {
      if (to !== from) found.moves.set(from, { to, location });
      if (!rule.to) found.forgotten.set(to, location);
      taken.set(to, from);
    }
  }
  const listUnmatched = (module: ModuleDeclaration, prefix: string): void => {
    for (const rule of [...rulesIn(module).values()].flat()) {
      if (rule.to && !matched.has(rule))
        found.unmatched.push({
          ...rule,
          to: prefix + localAddress(rule.to) + (rule.inside ? `.${declarationOf(formatAddress(rule.inside))}` : ''),
        });
    }
    for (const call of module.modules.values()) listUnmatched(call.module, `${prefix}module.${call.name}.`);
  };
  listUnmatched(root, '');
  return found;
}

/** Whether the rule moves one instance, such as `user[ann]`, into a `for_each`. */
function namesKey({ from, to, key, inside }: Rule): boolean {
  if (key !== undefined || (inside && formatAddress(inside).includes('['))) return true;
  return (to?.forEach ?? inside) !== undefined && (from.block ?? from.modules.at(-1))?.key !== undefined;
}

/** `web[eu]` is more specific than `web`, and `module.net.web` than `module.net[eu]`. */
function specificity({ from }: Rule): number {
  const steps = from.block ? [...from.modules, from.block] : from.modules;
  return steps.length + steps.filter(({ key }) => key !== undefined).length / (steps.length + 1);
}

function indexRules({ resources, modules, forget }: ModuleDeclaration): Map<string, Rule[]> {
  const rules = new Map<string, Rule[]>();
  const add = ({ address, ...move }: Move, to?: Rule['to']): void => {
    const from = parseAddress(address);
    append(rules, headOf(from), { ...move, from, to });
  };
  for (const to of [...resources.values(), ...modules.values()]) {
    for (const move of to.movedFrom) add(move, to);
  }
  for (const entry of forget) add(entry);
  for (const list of rules.values()) list.sort((left, right) => specificity(right) - specificity(left));
  return rules;
}

function headOf({ modules, block }: Address): string {
  return modules[0] ? `module.${modules[0].name}` : (block?.name ?? '');
}

/** Applies the rules of the root spec to an address, then those of each module on the way to the instance. */
function follow(
  root: ModuleDeclaration,
  address: Address,
  rulesIn: (module: ModuleDeclaration) => Map<string, Rule[]>,
): { to: string; rules: Rule[]; misfit?: Rule['to'] } {
  const above: Step[] = [];
  let rest = address;
  const rules: Rule[] = [];
  for (let module: ModuleDeclaration | undefined = root; module; ) {
    const here = rest;
    const rule = rulesIn(module)
      .get(headOf(here))
      ?.find((each) => matches(each, here));
    if (rule) rules.push(rule);
    if (rule && !rule.to) break;
    if (rule?.to) {
      const moved = rewrite(here, rule, rule.to);
      if (!moved) return { to: formatAddress(address), rules, misfit: rule.to };
      rest = moved;
    }
    const [next, ...below]: readonly Step[] = rest.modules;
    module = next && module.modules.get(next.name)?.module;
    if (!next || !module) break;
    above.push(next);
    rest = { modules: below, block: rest.block };
  }
  return { to: formatAddress({ modules: [...above, ...rest.modules], block: rest.block }), rules };
}

/** `moved_from: {a: web}` on `web` itself means the instance that has no key yet. */
function matches({ from, to }: Rule, address: Address): boolean {
  const namesItself = to !== undefined && formatAddress(from) === localAddress(to);
  return covers(from, address) && !(namesItself && (address.modules[0] ?? address.block)?.key !== undefined);
}

/** An instance keeps its key if the target has `for_each`. Undefined if there is no telling which it becomes. */
function rewrite(address: Address, { from, key: newKey, inside }: Rule, to: Declared): Address | undefined {
  const depth = from.modules.length;
  const [source, pattern] = from.block
    ? [address.block, from.block]
    : [address.modules[depth - 1], from.modules.at(-1)];
  const path = [{ name: to.name, key: newKey }, ...(inside?.block ? [...inside.modules, inside.block] : [])];
  const declarations = [to, ...(inside && 'module' in to ? declarationsAlong(to.module, inside) : [])];
  const open = path.filter(({ key }, index) => key === undefined && declarations[index]?.forEach);
  if (open.length > 1 || (open.length === 1 ? source?.key === undefined : source?.key !== pattern?.key))
    return undefined;
  const steps = path.map((step) => (open.includes(step) ? { ...step, key: source?.key } : step));
  const last = from.block && steps.pop();
  if (last) return { modules: steps, block: { ...last, kind: 'resource' } };
  return { modules: [...steps, ...address.modules.slice(depth)], block: address.block };
}

function declarationsAlong(module: ModuleDeclaration, { modules, block }: Address): Rule['to'][] {
  return [...callsTo(module, modules), blockIn(moduleAt(module, modules), block)];
}

function keyMismatch(from: string, to: Declared, location: Location): Diagnostic {
  return {
    message: `${from} cannot move to "${to.name}", which has ${to.forEach ? 'for_each' : 'no for_each'}: there is no telling which instance it is.`,
    hint: `Name its new key in a map, as in "moved_from: {NEW_KEY: OLD_ADDRESS}", or move it by hand: "shellform state mv ${shellQuote(from)} NEW_ADDRESS".`,
    location,
  };
}

function bothOnRecord(from: string, rival: string, to: string, location: Location): Diagnostic {
  return {
    message: `${from} cannot move to ${to}: both it and ${rival} are on record.`,
    hint: 'Remove this from moved_from to have it deleted, or drop one of the two with "shellform state rm".',
    location,
  };
}
