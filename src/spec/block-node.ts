// Finds the YAML behind a block. Declarations do not keep it, since only `validate` and `test` ask.
import type { SourceFile } from '../model/diagnostic.ts';
import { parseYaml, type YamlNode } from '../yaml/parse.ts';
import type { BlockDeclaration } from './declarations.ts';
import { childOf } from './load/parser.ts';

const roots = new WeakMap<SourceFile, YamlNode | undefined>();

export function nodeOf({ kind, name, location: { file } }: BlockDeclaration): YamlNode | undefined {
  if (!roots.has(file)) roots.set(file, parseYaml(file));
  return childOf(childOf(roots.get(file), kind === 'data' ? 'data' : 'resources'), name);
}
