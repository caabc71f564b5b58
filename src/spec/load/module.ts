import type { Diagnostic, Location } from '../../model/diagnostic.ts';
import type { Value } from '../../model/value.ts';
import type { YamlEntry, YamlNode } from '../../yaml/parse.ts';
import { distinctNeeds } from '../check/graph.ts';
import type {
  Formula,
  ModuleCall,
  ModuleDeclaration,
  Need,
  OutputDeclaration,
  Term,
  VarDeclaration,
} from '../declarations.ts';
import { expressionsIn, staticValue, termsIn } from '../evaluate/terms.ts';
import { acceptVar } from '../evaluate/var-value.ts';
import { hintForName } from '../fields/hints.ts';
import { asBoolean } from '../fields/scalars.ts';
import { VAR_TYPES } from '../fields/schema.ts';
import { collectProblems, withoutSource } from '../problems.ts';
import { readFormerAddresses } from './addresses.ts';
import { readBlock, readRepeatable } from './blocks.ts';
import { readAssertions, readGuard } from './checks.ts';
import { needsOfFields, readDefaults, readFields } from './field-terms.ts';
import { childOf, entriesOf, type SpecParser, textOf, unreadable } from './parser.ts';

/** The declarations of one spec file. The modules that it calls are already loaded. */
export function readModule(parser: SpecParser, root: YamlNode): ModuleDeclaration {
  const section = <T>(key: string, read: (name: string, entry: YamlEntry) => T | undefined): Map<string, T> => {
    const declarations = new Map<string, T>();
    for (const [name, entry] of entriesOf(childOf(root, key))) {
      const declaration = read(name, entry);
      if (declaration) declarations.set(name, declaration);
    }
    return declarations;
  };
  const { term: defaults, needs: defaultsNeeds } = readDefaults(parser, root, false);
  const module: ModuleDeclaration = {
    dir: parser.file.dir,
    runDir: parser.file.runDir,
    vars: section('vars', (name, entry) => readVar(parser, name, entry)),
    locals: section('locals', (name, { node, keyLocation: location }) => ({
      name,
      location,
      ...parser.formula(node, false),
    })),
    defaults,
    defaultsNeeds,
    data: section('data', (name, entry) => readBlock(parser, 'data', name, entry, defaults)),
    resources: section('resources', (name, entry) => readBlock(parser, 'resource', name, entry, defaults)),
    modules: section('modules', (name, entry) => readCall(parser, name, entry)),
    outputs: section('outputs', (name, entry) => readOutput(parser, name, entry)),
    forget: readFormerAddresses(parser, root, 'forget', 'either'),
    assertions: readAssertions(parser, root, false),
    guard: readGuard(parser, root),
  };
  checkFormerAddresses(parser, module);
  checkFileCalls(parser, root);
  return module;
}

function isSensitive(node: YamlNode): boolean {
  return asBoolean(textOf(childOf(node, 'sensitive')) ?? null) ?? false;
}

function readVar(parser: SpecParser, name: string, { node, keyLocation }: YamlEntry): VarDeclaration {
  const constant = (source: YamlNode): Value => {
    const term = parser.term(source);
    const message = `The var "${name}" cannot be declared with an expression.`;
    for (const { location } of expressionsIn(term))
      parser.report(message, 'Compute the value under "locals".', location);
    return staticValue(term);
  };
  const { file, start, end } = node.location;
  const isBare = node.kind === 'scalar' && node.value === null && !/^(~|null)$/i.test(file.text.slice(start, end));
  const fallback = node.kind === 'map' || isBare ? childOf(node, 'default') : node;
  const choices = childOf(node, 'enum');
  const declaration: VarDeclaration = {
    name,
    location: keyLocation,
    default: fallback && constant(fallback),
    type: VAR_TYPES.find((type) => type === textOf(childOf(node, 'type'))),
    enum: choices?.kind === 'list' ? choices.items.map(constant) : undefined,
    description: textOf(childOf(node, 'description')),
    sensitive: isSensitive(node),
  };
  if (fallback) checkVarValue(parser, declaration, null, fallback.location);
  return declaration;
}

export function checkVarValue(parser: SpecParser, declaration: VarDeclaration, value: Value, location: Location): void {
  const problems: Diagnostic[] = [];
  collectProblems(problems, location, () => acceptVar(declaration, value, location));
  for (const problem of problems) parser.file.problems.push(declaration.sensitive ? withoutSource(problem) : problem);
}

function readOutput(parser: SpecParser, name: string, { node, keyLocation }: YamlEntry): OutputDeclaration {
  const value = node.kind === 'map' ? childOf(node, 'value') : node;
  return {
    name,
    location: keyLocation,
    ...(value ? parser.formula(value, false) : { term: unreadable(keyLocation), needs: [] }),
    sensitive: isSensitive(node),
    description: textOf(childOf(node, 'description')),
  };
}

function readCall(parser: SpecParser, name: string, entry: YamlEntry): ModuleCall | undefined {
  const repeatable = readRepeatable(parser, name, entry, 'module');
  const hasEach = repeatable.forEach !== undefined;
  const defaults = readCallDefaults(parser, entry.node, hasEach);
  const module = parser.file.names.modules.get(name)?.module;
  const vars = new Map<string, Formula>();
  for (const [key, { node, keyLocation }] of entriesOf(childOf(entry.node, 'vars'))) {
    const formula = parser.formula(node, hasEach);
    vars.set(key, formula);
    const declaration = module?.vars.get(key);
    if (declaration) checkVarValue(parser, declaration, staticValue(formula.term), node.location);
    else if (module) {
      const hint = hintForName(key, module.vars.keys(), 'Declare it under "vars" in the module.');
      parser.report(`The module "${name}" has no var named ${JSON.stringify(key)}.`, hint, keyLocation);
    }
  }
  if (!module) return undefined;
  for (const declaration of module.vars.values()) {
    if (declaration.default !== undefined || vars.has(declaration.name)) continue;
    parser.file.problems.push({
      message: `The module "${name}" needs a value for its var "${declaration.name}".`,
      hint: `Add "${declaration.name}" under its "vars".`,
      location: entry.keyLocation,
      related: [{ message: 'It is declared here, with no default.', location: declaration.location }],
    });
  }
  const needs = distinctNeeds([...repeatable.needs, ...defaults.needs]);
  return { ...repeatable, module, vars, defaults: defaults.term, needs };
}

/** A file's `defaults` do not reach a module, so its author could put a file meant for a host on this machine. */
function checkFileCalls(parser: SpecParser, root: YamlNode): void {
  const connectionOf = (node: YamlNode): YamlNode | undefined => childOf(childOf(node, 'defaults'), 'connection');
  const connection = connectionOf(root);
  if (!connection || (connection.kind === 'scalar' && connection.value === null)) return;
  for (const [name, { node, keyLocation }] of entriesOf(childOf(root, 'modules'))) {
    if (textOf(childOf(node, 'source')) !== 'shellform:file' || connectionOf(node)) continue;
    parser.file.problems.push({
      message: `The module "${name}" must say which machine its file goes on.`,
      hint: 'Repeat the connection under the call\'s "defaults", or write "defaults: {connection: null}" for this machine.',
      location: keyLocation,
      related: [{ message: 'This default does not reach a module.', location: connection.location }],
    });
  }
}

/** A record can move to one place, or be forgotten, but not both. */
function checkFormerAddresses(parser: SpecParser, { resources, modules, forget }: ModuleDeclaration): void {
  const claims = new Map<string, Location>();
  const moved = [...resources.values(), ...modules.values()].flatMap((declaration) => declaration.movedFrom);
  for (const { address, location } of [...moved, ...forget]) {
    const first = claims.get(address);
    if (!first) claims.set(address, location);
    else {
      parser.file.problems.push({
        message: `${address} is named twice in "moved_from" or "forget".`,
        hint: 'Its record can go only one way. Remove one of the two.',
        location,
        related: [{ message: 'It is also named here.', location: first }],
      });
    }
  }
}

/** What a module call gives to all that is in the module: its `defaults` and its `prevent_destroy`. */
function readCallDefaults(parser: SpecParser, call: YamlNode, hasEach: boolean): { term?: Term; needs: Need[] } {
  const defaults = readDefaults(parser, call, hasEach);
  const own = readFields(parser, call, 'module');
  if (own.size === 0) return defaults;
  const entries = new Map([...termsIn(defaults.term), ...own]);
  const needs = [...defaults.needs, ...needsOfFields(parser, own, hasEach)];
  return { term: { kind: 'map', entries, location: call.location }, needs };
}
