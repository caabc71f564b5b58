// Mistakes in how a file was saved or pasted, which the YAML parser would misread or explain badly.

import { type Diagnostic, diagnosticsOf, type SourceFile, UserError } from '../../model/diagnostic.ts';
import { parseYaml, type YamlNode } from '../../yaml/parse.ts';

/** What copying from a web page or another editor leaves behind. */
const PASTE_MISTAKES = [
  { pattern: /^```/m, message: 'This line is a Markdown code fence.', hint: 'Remove it.' },
  {
    pattern: /(?<=^ *|^ *[\w"'-]+:|^ *-)\u00A0/m,
    message: 'This line has a no-break space where YAML needs a plain one.',
    hint: 'Replace every no-break space (U+00A0) with a plain space.',
  },
  { pattern: /^[ \t]*\/\//m, message: 'This line is a "//" comment, which YAML and JSON lack.', hint: 'Use "#".' },
];

/** With no BOM, UTF-16 decodes as UTF-8 in which every other character is NUL. */
export function checkNotUtf16({ name, text }: SourceFile): void {
  if (!text.slice(0, 80).includes('\0')) return;
  throw new UserError({
    message: `This file holds NUL bytes, as UTF-16 without a BOM does: ${name}.`,
    hint: 'Save it as UTF-8.',
  });
}

/** Refuses an encoding or line ending that would be misread. With lone CRs, a file could pass for one comment. */
export function checkSavedText(file: SourceFile): void {
  checkNotUtf16(file);
  if (!file.text.includes('\r') || file.text.trimEnd().includes('\n')) return;
  throw new UserError({
    message: 'This line, like the others, ends with a carriage return alone.',
    hint: 'Save the file with LF or CRLF line endings.',
    location: { file: { name: file.name, text: file.text.replaceAll('\r', '\n') }, start: 0, end: 0 },
  });
}

/** `parseYaml`, but if a paste mistake explains the first error, it reports that instead. */
export function parseUserYaml(file: SourceFile): YamlNode | undefined {
  try {
    return parseYaml(file);
  } catch (error) {
    const first = diagnosticsOf(error)[0]?.location?.start ?? 0;
    const cause = findPasteMistake(file, first);
    throw cause ? new UserError(cause) : error;
  }
}

/** Looks only near the error: elsewhere such text may be part of a script. */
function findPasteMistake(file: SourceFile, near: number): Diagnostic | undefined {
  const lines = file.text.slice(0, near).split('\n');
  const from = near - lines.slice(-2).join('\n').length;
  const text = file.text.slice(from).split('\n', 3).join('\n');
  for (const { pattern, message, hint } of PASTE_MISTAKES) {
    const match = pattern.exec(text);
    if (match) return { message, hint, location: { file, start: from + match.index, end: from + match.index + 1 } };
  }
  return undefined;
}
