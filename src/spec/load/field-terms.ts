// Parses the fields that are evaluated for each instance, and finds what they depend on.

import { findExpressionInScript } from '../../expr/split.ts';
import { mapValues } from '../../model/util/maps.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import type { Need, Term } from '../declarations.ts';
import { termsIn, withoutEntries } from '../evaluate/terms.ts';
import { variableNameProblem } from '../fields/inputs.ts';
import type { Place } from '../fields/kinds.ts';
import { secretTermsIn } from '../fields/secrets.ts';
import { EVALUATED_FIELDS } from '../fields/table.ts';
import { readSecretSource } from './addresses.ts';
import { childOf, entriesOf, holdsExpression, type SpecParser, textOf, unreadable } from './parser.ts';

/** The fields of a block, or of `defaults`, that are evaluated for each instance. */
export function readFields(parser: SpecParser, parent: YamlNode, place: Place): Map<string, Term> {
  const fields = new Map<string, Term>();
  for (const [name, { node }] of entriesOf(parent)) {
    const field = EVALUATED_FIELDS.get(name);
    if (!field?.in.includes(place)) continue;
    const term = (name === 'secrets' ? secretsTerm : name === 'connection' ? connectionTerm : fieldTerm)(parser, node);
    fields.set(name, field.namesVariables ? withValidNames(parser, name, node, term) : term);
  }
  return fields;
}

/** A field that fails the schema counts as unknown, but its references are still checked. */
export function fieldTerm(parser: SpecParser, node: YamlNode): Term {
  if (!parser.file.faulty.has(node)) return parser.term(node);
  parser.needs(parser.term(node), true);
  return unreadable(node.location);
}

/** Reports and drops each bad variable name. It needs the node, since a term does not locate its keys. */
function withValidNames(parser: SpecParser, field: string, node: YamlNode, term: Term): Term {
  const bad = new Set<string>();
  for (const [name, { keyLocation }] of entriesOf(node)) {
    const problem = holdsExpression(name) ? undefined : variableNameProblem(field, name);
    if (!problem) continue;
    parser.file.problems.push({ ...problem, location: keyLocation });
    bad.add(name);
  }
  return withoutEntries(term, (name) => bad.has(name));
}

function mapTerm(parser: SpecParser, node: YamlNode, read: (key: string, child: YamlNode) => Term): Term {
  if (node.kind !== 'map') return fieldTerm(parser, node);
  return {
    kind: 'map',
    location: node.location,
    entries: mapValues(node.entries, (entry, key) => read(key, entry.node)),
  };
}

function secretsTerm(parser: SpecParser, secrets: YamlNode): Term {
  return mapTerm(parser, secrets, (name, secret) => {
    if (holdsExpression(name)) {
      parser.report('The name of a secret cannot hold an expression.', 'Write it out.', secret.location);
    }
    return secretTerm(parser, secret);
  });
}

function connectionTerm(parser: SpecParser, node: YamlNode): Term {
  if (parser.file.faulty.has(node) || !childOf(node, 'private_key')) return fieldTerm(parser, node);
  return mapTerm(parser, node, (key, child) =>
    key === 'private_key' ? secretTerm(parser, child) : parser.term(child),
  );
}

/** One secret reference. Its `command` is a script, and so is never expanded. */
function secretTerm(parser: SpecParser, secret: YamlNode): Term {
  if (parser.file.faulty.has(secret)) return unreadable(secret.location);
  return mapTerm(parser, secret, (key, node) => (key === 'command' ? commandTerm(parser, node) : parser.term(node)));
}

function commandTerm(parser: SpecParser, node: YamlNode): Term {
  const script = textOf(node) ?? '';
  const found = findExpressionInScript(script);
  if (found && node.kind === 'scalar') {
    parser.report(
      'The command of a secret is a script, and scripts are never expanded.',
      'Read the value from an environment variable, or use {env: …} or {file: …}, which take expressions.',
      node.locate(found.start, found.end),
    );
  }
  return { kind: 'literal', value: script, location: node.location };
}

export function needsOfFields(parser: SpecParser, fields: Iterable<[string, Term]>, hasEach: boolean): Need[] {
  return [...fields].flatMap(([name, term]) => [
    ...parser.needs(term, hasEach),
    ...secretTermsIn([name, term]).flatMap((secret) => needsOfSecret(parser, secret)),
  ]);
}

function needsOfSecret(parser: SpecParser, secret: Term): Need[] {
  const from = termsIn(secret).get('from');
  return from ? readSecretSource(parser, { text: parser.sourceOf(from), location: from.location }) : [];
}

/** The `defaults` of a file or of a module call. */
export function readDefaults(parser: SpecParser, parent: YamlNode, hasEach: boolean): { term?: Term; needs: Need[] } {
  const node = childOf(parent, 'defaults');
  if (node?.kind !== 'map') return { needs: [] };
  const entries = readFields(parser, node, 'defaults');
  return { term: { kind: 'map', entries, location: node.location }, needs: needsOfFields(parser, entries, hasEach) };
}
