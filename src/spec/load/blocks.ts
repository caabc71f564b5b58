import type { BlockKind } from '../../model/address.ts';
import type { YamlEntry, YamlNode } from '../../yaml/parse.ts';
import { distinctNeeds } from '../check/graph.ts';
import { checkWrittenKeys, checkWrittenValues } from '../check/written-values.ts';
import type { BlockDeclaration, Repeatable, Term } from '../declarations.ts';
import { defaultsLeftBy } from '../evaluate/defaults.ts';
import { rolloutLimit } from '../evaluate/rollout.ts';
import { staticValue } from '../evaluate/terms.ts';
import { takesDefaults } from '../fields/other-outputs.ts';
import { pathFrom } from '../paths.ts';
import { readMoves, readNames, triggerSources } from './addresses.ts';
import { readAssertions } from './checks.ts';
import { fieldTerm, needsOfFields, readFields } from './field-terms.ts';
import { readDataSource } from './other-outputs.ts';
import { childOf, type SpecParser } from './parser.ts';
import { readScripts, readTasks } from './scripts.ts';

export function readRepeatable(
  parser: SpecParser,
  name: string,
  entry: YamlEntry,
  kind: BlockKind | 'module',
): Repeatable {
  const [forEach, keyBy, enabled] = ['for_each', 'key_by', 'enabled'].map((field) => {
    const node = childOf(entry.node, field);
    return node && fieldTerm(parser, node);
  });
  if (keyBy && !forEach) {
    parser.report('"key_by" has no effect without "for_each".', 'Add "for_each", or remove it.', keyBy.location);
  }
  const rollout = kind === 'data' ? undefined : readRollout(parser, entry.node, forEach);
  const repeatable: Repeatable = {
    name,
    location: entry.keyLocation,
    forEach,
    keyBy,
    enabled,
    rollout,
    movedFrom: kind === 'data' ? [] : readMoves(parser, name, entry.node, kind),
    needs: [
      ...parser.needs(forEach, false),
      ...parser.needs(keyBy, false),
      ...parser.needs(enabled, forEach !== undefined),
      ...parser.needs(rollout, false),
      ...readNames(parser, entry.node, 'depends_on', 'dependency'),
    ],
  };
  checkWrittenKeys(parser.file, repeatable);
  return repeatable;
}

function readRollout(parser: SpecParser, block: YamlNode, forEach: Term | undefined): Term | undefined {
  const node = childOf(block, 'rollout');
  if (!node) return undefined;
  const term = fieldTerm(parser, node);
  if (parser.attempt(term.location, () => rolloutLimit(term, staticValue(term))) === null) return undefined;
  if (!forEach) {
    parser.report('"rollout" has no effect without "for_each".', 'Add "for_each", or remove it.', term.location);
  }
  return term;
}

export function readBlock(
  parser: SpecParser,
  kind: BlockKind,
  name: string,
  entry: YamlEntry,
  defaults: Term | undefined,
): BlockDeclaration {
  const { node } = entry;
  const repeatable = readRepeatable(parser, name, entry, kind);
  const fields = readFields(parser, node, kind);
  if (kind === 'data') readDataSource(parser, name, entry, fields);
  const applied = [...defaultsLeftBy(fields, takesDefaults(fields) ? defaults : undefined), ...fields];
  const replacers = readNames(parser, node, 'replace_triggered_by', 'trigger');
  const updaters = readNames(parser, node, 'update_triggered_by', 'trigger');
  const referenced = needsOfFields(parser, applied, repeatable.forEach !== undefined);
  const assertions = readAssertions(parser, node, repeatable.forEach !== undefined);
  referenced.push(...assertions.flatMap(({ needs }) => needs));
  const block: BlockDeclaration = {
    // Keep a key before the spread: Node 20 is slow with objects that start with a spread and then grow.
    kind,
    ...repeatable,
    scripts: readScripts(parser, node),
    tasks: readTasks(parser, node),
    fields,
    replaceTriggeredBy: triggerSources(replacers),
    updateTriggeredBy: triggerSources(updaters),
    generates: readGenerates(parser, node),
    assertions,
    needs: distinctNeeds([...repeatable.needs, ...replacers, ...updaters, ...referenced]),
  };
  // After an error such as the unknown key `craete`, a second one for the missing script would be noise.
  const { scripts } = block;
  const lacksScripts =
    (scripts.create ?? scripts.delete ?? scripts.ready) === undefined && !parser.file.faulty.has(node);
  if (kind === 'resource' && lacksScripts) {
    const hint = 'Add one. A script that only reads goes under "data", and one that only waits under "ready".';
    parser.report(`The resource "${name}" has neither "create" nor "delete".`, hint, block.location);
  }
  checkWrittenValues(parser.file, block, applied);
  return block;
}

function readGenerates(parser: SpecParser, node: YamlNode): string[] {
  return parser.literals(node, 'generates').map(({ text, location }) => {
    if (/[*?]/.test(text)) parser.report('"generates" takes paths, not globs.', 'Name the folder instead.', location);
    return pathFrom(parser.file, text);
  });
}
