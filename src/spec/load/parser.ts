import type { Expression, ParseContext } from '../../expr/expression.ts';
import { parseBare, parseText } from '../../expr/parse.ts';
import { type Diagnostic, type Location, UserError } from '../../model/diagnostic.ts';
import { remember } from '../../model/util/maps.ts';
import { UNKNOWN, unwrap } from '../../model/value.ts';
import type { YamlEntry, YamlNode } from '../../yaml/parse.ts';
import { distinctNeeds } from '../check/graph.ts';
import { declaredIn, namesOf, resolveReferences } from '../check/references.ts';
import type { SpecFile } from '../check/written-values.ts';
import type { Formula, ModuleDeclaration, Need, Term } from '../declarations.ts';
import { referencesOf } from '../evaluate/terms.ts';
import { asText } from '../fields/scalars.ts';
import { collectProblems } from '../problems.ts';

export interface Literal {
  readonly text: string;
  readonly location: Location;
}

const NO_ENTRIES: ReadonlyMap<string, YamlEntry> = new Map();

// These helpers ignore a node of the wrong kind, since the schema check has already reported it.

export function entriesOf(node: YamlNode | undefined): ReadonlyMap<string, YamlEntry> {
  return node?.kind === 'map' ? node.entries : NO_ENTRIES;
}

export function childOf(node: YamlNode | undefined, key: string): YamlNode | undefined {
  return entriesOf(node).get(key)?.node;
}

export function textOf(node: YamlNode | undefined): string | undefined {
  return node?.kind === 'scalar' ? asText(node.value) : undefined;
}

export function holdsExpression(text: string): boolean {
  return /(?<!\$)\$\{\{/.test(text);
}

/** The text of a field that is needed before anything can be evaluated. */
export function literalOf(node: YamlNode | undefined, field: string, problems: Diagnostic[]): Literal | undefined {
  const text = textOf(node);
  if (!node || text === undefined) return undefined;
  const { location } = node;
  if (text !== '' && !holdsExpression(text)) return { text, location };
  const problem = text === '' ? 'cannot be empty' : 'cannot hold an expression';
  const hint = 'Write it out: it is read before anything is evaluated.';
  problems.push({ message: `"${field}" ${problem}.`, hint, location });
  return undefined;
}

/** Turns the nodes of one spec file into terms and needs, and collects what is wrong with them. */
export class SpecParser {
  readonly file: SpecFile;
  readonly #declared: ParseContext['declared'];
  /** A YAML alias shares the node of its anchor, so this cache parses its expressions once. */
  readonly #terms = new Map<YamlNode, Term>();
  readonly #sources = new Map<Term, string>();

  constructor(file: SpecFile, declared = declaredIn(file.names)) {
    this.file = file;
    this.#declared = declared;
  }

  report(message: string, hint: string, location: Location): void {
    this.file.problems.push({ message, hint, location });
  }

  /** Errors that have no location get this one. */
  attempt<T>(location: Location, action: () => T): T | undefined {
    return collectProblems(this.file.problems, location, action);
  }

  /** The texts of a field that is one literal or a list of them. */
  literals(parent: YamlNode, field: string): Literal[] {
    const node = childOf(parent, field);
    const items = node?.kind === 'list' ? node.items : [node];
    return items.flatMap((item) => literalOf(item, field, this.file.problems) ?? []);
  }

  term(node: YamlNode): Term {
    return remember(this.#terms, node, () => this.#parse(node));
  }

  /** The text that a scalar term was parsed from. */
  sourceOf(term: Term): string {
    return term.kind === 'literal' ? (asText(unwrap(term.value)) ?? '') : (this.#sources.get(term) ?? '');
  }

  needs(term: Term | undefined, hasEach: boolean): Need[] {
    return term ? resolveReferences(referencesOf(term), this.file.names, hasEach, this.file.problems) : [];
  }

  formula(node: YamlNode, hasEach: boolean): Formula {
    const term = this.term(node);
    return { term, needs: distinctNeeds(this.needs(term, hasEach)) };
  }

  #parse(node: YamlNode): Term {
    const { location } = node;
    if (node.kind === 'list') return { kind: 'list', location, items: node.items.map((item) => this.term(item)) };
    if (node.kind === 'map') {
      const entries = new Map<string, Term>();
      for (const [key, entry] of node.entries) {
        if (!holdsExpression(key)) entries.set(key, this.term(entry.node));
        else {
          const hint = 'Build the whole map in one expression: "${{ {vars.name: 1} }}".';
          this.report('A key cannot hold an expression.', hint, entry.keyLocation);
        }
      }
      return { kind: 'map', location, entries };
    }
    const { value } = node;
    if (typeof value !== 'string' || !value.includes('${{')) return { kind: 'literal', location, value };
    const parsed = this.attempt(location, () => parseText(value, { locate: node.locate, declared: this.#declared }));
    const term = parsed === undefined ? unreadable(location) : textTerm(parsed, location);
    this.#sources.set(term, value);
    return term;
  }
}

/** An unknown value in place of one that is reported as wrong, so that no later check reports it again. */
export function unreadable(location: Location): Term {
  return { kind: 'literal', location, value: UNKNOWN };
}

function textTerm(parsed: Expression | string, location: Location): Term {
  return typeof parsed === 'string'
    ? { kind: 'literal', value: parsed, location }
    : { kind: 'expression', expression: parsed, location };
}

/** Parses bare CEL, or text with `${{ }}`, as if it were written in `module`. */
export function parseFormula(text: string, module: ModuleDeclaration): Formula {
  const file = { name: 'expression', text };
  const names = namesOf(module);
  const context: ParseContext = { locate: (start, end) => ({ file, start, end }), declared: declaredIn(names) };
  const parsed = text.includes('${{') ? parseText(text, context) : parseBare(text, context);
  const term = textTerm(parsed, context.locate(0, text.length));
  const problems: Diagnostic[] = [];
  const needs = resolveReferences(referencesOf(term), names, false, problems);
  if (problems.length > 0) throw new UserError(problems);
  return { term, needs };
}
