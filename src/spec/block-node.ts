// Finds the YAML behind a block. Declarations do not keep it, since only `validate` and `test` ask.
import type { SourceFile } from '../model/diagnostic.ts';
import { remember } from '../model/util/maps.ts';
import { parseYaml, type YamlNode } from '../yaml/parse.ts';
import type { BlockDeclaration } from './declarations.ts';
import { childOf } from './load/parser.ts';

const roots = new WeakMap<SourceFile, YamlNode | undefined>();

export function nodeOf({ kind, name, location: { file } }: BlockDeclaration): YamlNode | undefined {
  const root = remember(roots, file, () => parseYaml(file));
  return childOf(childOf(root, kind === 'data' ? 'data' : 'resources'), name);
}
