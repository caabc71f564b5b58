import { constant } from '../cel/build.ts';
import { BOOL, type Cel, NUMBER } from '../cel/types.ts';
import { OWN_ID } from './inputs.ts';
import { isShellSyntax, type Quoting } from './splice.ts';

const INSIDE_QUOTES: readonly Quoting[] = ['double', 'single', 'document', 'comment'];

/** Hashes, base64 and the ids of resources hold nothing that a shell treats specially. */
const HARMLESS_CALL = /^(md5|sha\d+|base64|fileSha256)\([^()]*(\([^()]*\)[^()]*)*\)$/;
const RESOURCE_ID = /^resources\.[\w-]+(\[[^\]]*\])?\.id$/;

/**
 * Whether a script may read this value from a variable, where Terraform pasted it into the text. Pasted text is
 * parsed by the shell, so `'a b'` is one word and `~` is a folder. In a variable, neither is.
 *
 * The answer is yes if the value can never hold shell syntax. It is also yes for a var that the script puts in
 * quotes and that holds no syntax today, because the quotes show that it is meant as text.
 */
export function isOnlyText(value: Cel, quoting: Quoting): boolean {
  if (quoting === 'verbatim') return true;
  if (typeof value.constant === 'string') return !isShellSyntax(value.constant, quoting);
  if (value.varies && !INSIDE_QUOTES.includes(quoting)) return false;
  if (value.constant === null || value.type === NUMBER || value.type === BOOL) return true;
  if (value.code === OWN_ID.code || HARMLESS_CALL.test(value.code) || RESOURCE_ID.test(value.code)) return true;
  return ingredientsOf(value)?.every((part) => isOnlyText(part, quoting)) ?? false;
}

/** Undefined for a value that a function or a script computes, which could be anything. */
function ingredientsOf(value: Cel): readonly Cel[] | undefined {
  const { items, entries, parts, branches, sources, definition, unconverted } = value;
  if (entries) return [...entries].flatMap(([key, item]) => [constant(key), item]);
  const inner = definition ?? unconverted;
  return items ?? parts ?? branches ?? sources ?? (inner && [inner]);
}
