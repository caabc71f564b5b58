// An apply evaluates the spec twice, and parsing is most of the work for a manifest with large CRDs. So documents
// that hold no expression are remembered by their text.
import type { SourceFile } from '../../model/diagnostic.ts';
import type { Value } from '../../model/value.ts';
import type { Span } from '../failure.ts';

/** The span is that of its content, within its own text. */
interface ParsedDocument extends Span {
  readonly object: Value;
  readonly text: Value;
  readonly repeatedKeys: ReadonlySet<string>;
}

/** Everything is forgotten past this, so that a process that runs for long does not grow. */
const MOST_CHARACTERS = 16 * 1024 * 1024;

const documents = new Map<string, ParsedDocument>();
const counted = new WeakSet<SourceFile>();
let characters = 0;

export function recallDocument(source: string): ParsedDocument | undefined {
  return documents.get(source);
}

export function rememberDocument(file: SourceFile, source: string, document: ParsedDocument): void {
  // A part of a text keeps all of that text in memory, so whole files are counted.
  if (!counted.has(file)) characters += file.text.length;
  counted.add(file);
  if (characters > MOST_CHARACTERS) {
    documents.clear();
    characters = file.text.length;
  }
  documents.set(source, document);
}
