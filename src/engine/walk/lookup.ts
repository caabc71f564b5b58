// Finds declarations in a spec, without evaluating anything.
import { type Address, type BlockKind, formatAddress, type Step, tryParseAddress } from '../../model/address.ts';
import { type Diagnostic, diagnosticsOf, type Location } from '../../model/diagnostic.ts';
import { type BlockDeclaration, type ModuleCall, type ModuleDeclaration, modulesIn } from '../../spec/declarations.ts';

/** The module call behind each module step of an address; undefined from the first that is not declared. */
export function callsTo(root: ModuleDeclaration, modules: readonly Step[]): (ModuleCall | undefined)[] {
  let module: ModuleDeclaration | undefined = root;
  return modules.map(({ name }) => {
    const call: ModuleCall | undefined = module?.modules.get(name);
    module = call?.module;
    return call;
  });
}

export function moduleAt(root: ModuleDeclaration, modules: readonly Step[]): ModuleDeclaration | undefined {
  return modules.length === 0 ? root : callsTo(root, modules).at(-1)?.module;
}

export function blockIn(module: ModuleDeclaration | undefined, block: Address['block']): BlockDeclaration | undefined {
  return block && (block.kind === 'data' ? module?.data : module?.resources)?.get(block.name);
}

/** Whether the spec declares the block or module, whatever the keys. */
export function isDeclared(root: ModuleDeclaration, { modules, block }: Address): boolean {
  const module = moduleAt(root, modules);
  return (block ? blockIn(module, block) : module) !== undefined;
}

/** The address of every block and module call, without keys. */
export function* declaredAddresses(module: ModuleDeclaration, prefix = ''): Generator<string> {
  for (const name of module.resources.keys()) yield prefix + name;
  for (const name of module.data.keys()) yield `${prefix}data.${name}`;
  for (const [name, call] of module.modules) {
    yield `${prefix}module.${name}`;
    yield* declaredAddresses(call.module, `${prefix}module.${name}.`);
  }
}

export function allGenerated(root: ModuleDeclaration): string[] {
  return modulesIn(root).flatMap(({ resources }) => [...resources.values()].flatMap(({ generates }) => generates));
}

export function localAddress(declaration: { kind: BlockKind; name: string } | ModuleCall): string {
  if (!('kind' in declaration)) return `module.${declaration.name}`;
  return declaration.kind === 'data' ? `data.${declaration.name}` : declaration.name;
}

export function declared<T>(declarations: ReadonlyMap<string, T>, name: string): T {
  const declaration = declarations.get(name);
  if (declaration === undefined) throw new Error(`The spec was accepted although it lacks "${name}"`);
  return declaration;
}

/** A failure's diagnostics, with the module calls that lead to it. `address` is, or lies in, its module instance. */
export function diagnosticsAt(root: ModuleDeclaration, address: string, error: unknown): Diagnostic[] {
  return diagnosticsOf(error).map((diagnostic) => withCalls(root, address, diagnostic));
}

function withCalls(root: ModuleDeclaration, address: string, diagnostic: Diagnostic): Diagnostic {
  if (!diagnostic.location) return diagnostic;
  const modules = tryParseAddress(address)?.modules ?? [];
  const calls = callsTo(root, modules).flatMap((call, depth) => {
    const message = `${formatAddress({ modules: modules.slice(0, depth + 1) })} is called here`;
    return call ? { message, location: call.location } : [];
  });
  // The user cannot edit a built-in module, so its errors point at the call.
  const isTheirs = ({ file }: Location): boolean => !file.name.startsWith('shellform:');
  const related = [...(diagnostic.related ?? []), ...calls.toReversed()].filter(({ location }) => isTheirs(location));
  if (isTheirs(diagnostic.location)) return related.length > 0 ? { ...diagnostic, related } : diagnostic;
  return { ...diagnostic, location: related[0]?.location, related: related.slice(1) };
}
