// Checks where a data source gets its result: from `read`, `shellform` or `terraform`.
import type { YamlEntry } from '../../yaml/parse.ts';
import type { Term } from '../declarations.ts';
import { SOURCE_FIELDS } from '../fields/other-outputs.ts';
import { readFields } from './field-terms.ts';
import { childOf, entriesOf, type SpecParser } from './parser.ts';

/** The fields that go with each source. `terraform` runs a program, on this machine. */
const COMPANIONS: Record<(typeof SOURCE_FIELDS)[number], readonly string[]> = {
  shellform: ['sensitive'],
  terraform: ['sensitive', 'environment', 'files', 'secrets', 'timeout', 'retry', 'mutex'],
};

/** Moves `shellform.passphrase` to `secrets` in `fields`, so that it is ordered, masked and resolved as they are. */
export function readDataSource(parser: SpecParser, name: string, entry: YamlEntry, fields: Map<string, Term>): void {
  const written = entriesOf(entry.node);
  const [first, second] = [...written].filter(([key]) => ['read', ...SOURCE_FIELDS].includes(key));
  if (!first && entry.node.kind === 'map') {
    const hint = `Add "read", a script that looks and changes nothing. For another project's outputs, add "shellform" or "terraform".`;
    parser.report(`data.${name} has no "read".`, hint, entry.keyLocation);
  }
  if (first && second) {
    parser.report(`data.${name} has both "${first[0]}" and "${second[0]}".`, 'Keep one.', second[1].keyLocation);
    return;
  }
  const source = SOURCE_FIELDS.find((each) => fields.has(each));
  if (!source) return;
  for (const [key, { keyLocation }] of written) {
    if (key === source || !fields.has(key) || COMPANIONS[source].includes(key)) continue;
    parser.report(`"${key}" has no effect with "${source}".`, 'Remove it.', keyLocation);
  }
  const term = fields.get('shellform');
  const passphrase = entriesOf(childOf(entry.node, 'shellform')).get('passphrase');
  if (term?.kind !== 'map' || !passphrase) return;
  fields.set('shellform', { ...term, entries: new Map([...term.entries].filter(([key]) => key !== 'passphrase')) });
  const asSecret = nested('secrets', nested('passphrase', passphrase));
  for (const [key, secrets] of readFields(parser, asSecret.node, 'data')) fields.set(key, secrets);
}

/** `{key: entry}`, located at the entry. */
function nested(key: string, entry: YamlEntry): YamlEntry {
  return { ...entry, node: { kind: 'map', location: entry.node.location, entries: new Map([[key, entry]]) } };
}
