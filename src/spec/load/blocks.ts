import type { Scope } from '../../expr/expression.ts';
import type { YamlEntry, YamlNode } from '../../expr/yaml-source.ts';
import type { BlockKind } from '../../model/address.ts';
import type { Value } from '../../model/value.ts';
import { distinctNeeds } from '../check/graph.ts';
import type { BlockDeclaration, Repeatable, Term } from '../declarations.ts';
import { defaultsLeftBy } from '../evaluate/defaults.ts';
import { expand } from '../evaluate/expand.ts';
import { interpret } from '../evaluate/interpret.ts';
import { expressionsIn, staticValue } from '../evaluate/terms.ts';
import { FieldValue } from '../fields/field-value.ts';
import { fromRoot } from '../paths.ts';
import { readDependsOn, readFormerAddresses, readTriggeredBy } from './addresses.ts';
import { fieldTerm, needsOfFields, readFields } from './field-terms.ts';
import { childOf, type SpecParser } from './parser.ts';
import { readScripts } from './scripts.ts';

/** What resources, data sources and module calls have in common. */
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
  const repeatable: Repeatable = {
    name,
    location: entry.keyLocation,
    forEach,
    keyBy,
    enabled,
    movedFrom: kind === 'data' ? [] : readFormerAddresses(parser, entry.node, 'moved_from', kind),
    needs: [
      ...parser.needs(forEach, false),
      ...parser.needs(keyBy, false),
      ...parser.needs(enabled, forEach !== undefined),
      ...readDependsOn(parser, entry.node),
    ],
  };
  checkWrittenKeys(parser, repeatable);
  return repeatable;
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
  const applied = [...defaultsLeftBy(fields, defaults), ...fields];
  const replacers = readTriggeredBy(parser, node, 'replace_triggered_by');
  const updaters = readTriggeredBy(parser, node, 'update_triggered_by');
  const referenced = needsOfFields(parser, applied, repeatable.forEach !== undefined);
  const block: BlockDeclaration = {
    // Not after the spread: Node 20 gives each object that starts with one, and then grows, a slow shape of its own.
    kind,
    ...repeatable,
    scripts: readScripts(parser, node),
    fields,
    replaceTriggeredBy: replacers.map((need) => need.name),
    updateTriggeredBy: updaters.map((need) => need.name),
    generates: readGenerates(parser, node),
    needs: distinctNeeds([...repeatable.needs, ...replacers, ...updaters, ...referenced]),
  };
  // A key that was reported as mistyped may be the very script that is missing.
  const lacksScripts = (block.scripts.create ?? block.scripts.delete) === undefined && !parser.file.faulty.has(node);
  if (kind === 'resource' && lacksScripts) {
    const hint = 'Add one. A script that only reads goes under "data".';
    parser.report(`The resource "${name}" has neither "create" nor "delete".`, hint, block.location);
  }
  checkWrittenValues(parser, block, applied);
  return block;
}

function readGenerates(parser: SpecParser, node: YamlNode): string[] {
  return parser.literals(node, 'generates').map(({ text, location }) => {
    if (/[*?]/.test(text)) parser.report('"generates" takes paths, not globs.', 'Name the folder instead.', location);
    return fromRoot(parser.file.dir, text);
  });
}

// The checks of a plan also run on whatever is written out, so that `validate` finds their errors.

function checkWrittenKeys(parser: SpecParser, repeatable: Repeatable): void {
  const { forEach, keyBy, location } = repeatable;
  if (!forEach || [forEach, keyBy].some((term) => term && expressionsIn(term).length > 0)) return;
  const scope: Scope = { dir: parser.file.dir, files: parser.file.files, lookup: () => undefined, names: () => [] };
  parser.attempt(location, () => expand({ ...repeatable, enabled: undefined }, scope));
}

/** Required keys that a module may leave to its caller's `defaults`. */
const CALLER_MAY_GIVE = new Map<string, Value>([
  ['connection', new Map([['host', 'any']])],
  ['retry', new Map([['attempts', 1n]])],
]);

function checkWrittenValues(parser: SpecParser, block: BlockDeclaration, applied: readonly [string, Term][]): void {
  const { dir, isRoot, problems } = parser.file;
  const origin = { dir, prefix: '' };
  const written = applied.map(([name, term]) => new FieldValue(name, staticValue(term), term, origin));
  const assumed = applied.flatMap(([name, term]) => {
    const value = isRoot ? undefined : CALLER_MAY_GIVE.get(name);
    return value ? new FieldValue(name, value, term, origin) : [];
  });
  interpret(block, [...assumed, ...written], { address: block.name, dir, unknownsWait: true, problems });
}
