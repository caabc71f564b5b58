import type { YamlNode } from '../../yaml/parse.ts';
import type { ModuleDeclaration, StageDeclaration } from '../declarations.ts';
import { expressionsIn, staticValue } from '../evaluate/terms.ts';
import { hintForName } from '../fields/hints.ts';
import { readGuard, readState } from './checks.ts';
import { checkVarValue } from './module.ts';
import { childOf, entriesOf, type SpecParser } from './parser.ts';
import type { Assignment } from './var-files.ts';

/** Undefined if the spec has none. */
export function readStages(
  parser: SpecParser,
  root: YamlNode,
  module: ModuleDeclaration,
): Map<string, StageDeclaration> | undefined {
  const stages = Array.from(
    entriesOf(childOf(root, 'stages')),
    ([name, { node, keyLocation }]): StageDeclaration => ({
      name,
      location: keyLocation,
      state: readState(parser, node),
      guard: readGuard(parser, node),
      vars: readVars(parser, childOf(node, 'vars'), module),
      varFiles: parser.literals(node, 'var_files').map(({ text, location }) => ({ path: text, location })),
    }),
  );
  return stages.length > 0 ? new Map(stages.map((stage) => [stage.name, stage])) : undefined;
}

function readVars(parser: SpecParser, vars: YamlNode | undefined, module: ModuleDeclaration): Assignment[] {
  return [...entriesOf(vars)].flatMap(([name, { node, keyLocation }]) => {
    const declaration = module.vars.get(name);
    if (!declaration) {
      const hint = hintForName(name, module.vars.keys(), 'Declare it under the top-level "vars".');
      parser.report(`The spec has no var named ${JSON.stringify(name)}.`, hint, keyLocation);
      return [];
    }
    const term = parser.term(node);
    for (const { location } of expressionsIn(term)) {
      const hint = 'Compute the value under "locals", which can read stage.name.';
      parser.report(`A stage cannot set the var "${name}" with an expression.`, hint, location);
    }
    const value = staticValue(term);
    // A null leaves the var to another source.
    if (value !== null) checkVarValue(parser, declaration, value, node.location);
    return { name, value, location: keyLocation };
  });
}
