import type { Location, SourceFile } from '../../model/diagnostic.ts';
import { holdsSensitive, holdsUnknown, sensitiveIf, toText, UNKNOWN, unwrap, type Value } from '../../model/value.ts';
import { isPlain, KUBECTL, keyAsKubectlReads } from '../../yaml/kubectl.ts';
import { parseRaw, parseYamlPart, type YamlNode } from '../../yaml/parse.ts';
import { needsEscapes, toFlowYaml } from '../../yaml/write.ts';
import { buildMap } from '../evaluate/comprehension.ts';
import type { Evaluator } from '../evaluate/evaluator.ts';
import { concatenate, refuseNull, Sensitivity } from '../evaluate/sensitivity.ts';
import type { Span } from '../failure.ts';
import { readingYaml } from '../functions/encodings.ts';
import { within } from '../functions/files.ts';
import { unclosed } from '../split.ts';
import { ESCAPED, type Piece, Placeholders, UNCLOSED } from './placeholders.ts';

/** A scalar that holds an expression, and what takes its place. */
interface Edit extends Span {
  readonly value: Value;
}

/** What was found while one document or List item was read. */
export interface Visit {
  readonly edits: Map<number, Edit>;
  /** The offset of its earliest part, which lies before the node if that is an alias's anchor. */
  earliest: number;
  readonly repeatedKeys: Set<string>;
}

/** Reads the documents of one text, and fills in its `${{ … }}` a whole scalar at a time. */
export class ManifestTemplate {
  readonly file: SourceFile;
  readonly isSensitive: boolean;
  readonly #values: Value;
  readonly #evaluator: Evaluator;
  readonly #placeholders: Placeholders | undefined;
  readonly #filled = new Map<Piece, Value>();

  constructor(file: SourceFile, isSensitive: boolean, values: Value, evaluator: Evaluator) {
    this.file = file;
    this.isSensitive = isSensitive;
    this.#values = values;
    this.#evaluator = evaluator;
    this.#placeholders = unwrap(values) === null ? undefined : new Placeholders(file.text);
  }

  parse({ start, end }: Span): YamlNode | undefined {
    const text = (this.#placeholders ?? this.file).text.slice(start, end);
    return readingYaml('manifests', this.isSensitive, () => parseYamlPart(this.file, text, start, KUBECTL));
  }

  read(node: YamlNode, visit: Visit): Value {
    visit.earliest = Math.min(visit.earliest, node.location.start);
    if (node.kind === 'list') return node.items.map((item) => this.read(item, visit));
    if (node.kind === 'scalar') {
      return typeof node.value === 'string' ? this.#scalar(node.value, node.location, false, visit) : node.value;
    }
    // An entry that is overridden is no part of the object, but it is still part of the text.
    for (const merged of node.merged ?? []) this.read(merged, visit);
    for (const { key, node: overridden } of node.repeated ?? []) {
      this.read(overridden, visit);
      visit.repeatedKeys.add(key);
    }
    const entries = Array.from(node.entries, ([key, { keyLocation, node: child }]) => {
      const name = keyAsKubectlReads(key, keyLocation);
      return [this.#scalar(name, keyLocation, true, visit), this.read(child, visit)] as const;
    });
    const sensitivity = new Sensitivity();
    return within(this.file, node.location, this.isSensitive, () => sensitivity.wrap(buildMap(entries, sensitivity)));
  }

  /** The source of a span, with every edit made. */
  write({ start, end }: Span, visit: Visit): Value {
    const edits = [...visit.edits.values()].sort((left, right) => left.start - right.start);
    const isSensitive = edits.some((edit) => holdsSensitive(edit.value));
    if (edits.some((edit) => holdsUnknown(edit.value))) return sensitiveIf(isSensitive, UNKNOWN);
    const parts: string[] = [];
    let at = start;
    for (const edit of edits) {
      parts.push(this.file.text.slice(at, edit.start), this.#rewrite(edit));
      at = edit.end;
    }
    return sensitiveIf(isSensitive, concatenate([...parts, this.file.text.slice(at, end)]));
  }

  #scalar(text: string, location: Location, isKey: boolean, visit: Visit): Value {
    const pieces = this.#placeholders?.pieces(text);
    if (!pieces) return text;
    const values = pieces.map((piece) => this.#fill(piece, location));
    const keepsType = values.length === 1 && !isKey && isPlain(location);
    const value = keepsType
      ? (values[0] ?? null)
      : within(this.file, location, this.isSensitive, () => concatenate(values.map(refuseNull)));
    visit.edits.set(location.start, { start: location.start, end: location.end, value });
    return value;
  }

  #fill(piece: Piece, scalar: Span): Value {
    if (typeof piece === 'string') return piece;
    if (piece === ESCAPED) return '${{';
    return within(this.file, piece === UNCLOSED ? scalar : piece, this.isSensitive, () => {
      if (piece === UNCLOSED) throw unclosed();
      const source = unquote(piece.source, this.file.text.charAt(scalar.start));
      const value = this.#filled.get(piece) ?? this.#evaluator.evaluateWith(source, this.#values);
      this.#filled.set(piece, value);
      if (holdsUnknown(value)) this.#evaluator.postpone();
      return value;
    });
  }

  #rewrite(edit: Edit): string {
    const source = this.#placeholders?.text.slice(edit.start, edit.end) ?? '';
    if (!/^[|>]/.test(source)) return toFlowYaml(edit.value);
    return this.#refillBlock(source, edit) ?? `${toFlowYaml(edit.value)}\n`;
  }

  /** Keeps a block readable in diffs, if it then reads back as exactly the text that it should hold. */
  #refillBlock(source: string, edit: Edit): string | undefined {
    const wanted = String(unwrap(edit.value));
    const [header, indent] = /^[|>][+-]?[ \t]*\n(?=( +)\S)/.exec(source) ?? [];
    if (!header || needsEscapes(wanted)) return undefined;
    const values = (this.#placeholders?.pieces(source) ?? []).map((piece) => {
      const text = toText(this.#fill(piece, edit));
      return typeof piece === 'string' ? text : text.replaceAll('\n', `\n${indent}`);
    });
    const block = values.join('');
    const { errors, contents } = parseRaw(`- ${block}`);
    const items = errors.length === 0 ? contents?.toJSON() : undefined;
    return items?.length === 1 && items[0] === wanted ? block : undefined;
  }
}

/** Undoes the escapes that a quoted YAML scalar puts on the quotes of an expression inside it. */
function unquote(source: string, quote: string): string {
  if (quote === "'" && !source.replaceAll("''", '').includes("'")) return source.replaceAll("''", "'");
  if (quote === '"' && !source.replace(/\\./g, '').includes('"')) return source.replace(/\\(["\\])/g, '$1');
  return source;
}
