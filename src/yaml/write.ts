import { Document, visit } from 'yaml';
import { stringifyJson } from '../model/util/json.ts';
import { toJson, type Value } from '../model/value.ts';

/** JSON allows these raw, but YAML readers refuse them or take them for line breaks. */
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

function escapeUnsafe(text: string): string {
  return text.replace(UNSAFE_IN_YAML, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** Whether only double quotes are sure to carry a text: a block guesses its indentation, and has no escapes. */
export function needsEscapes(text: string): boolean {
  return !/^\S/.test(text) || /(?![\n\t])[\p{Cc}\p{Cs}]/u.test(text) || text.search(UNSAFE_IN_YAML) >= 0;
}

/** JSON, which means the same to any YAML reader and in any position. The value must hold no unknown. */
export function toFlowYaml(value: Value, indent = 0): string {
  return escapeUnsafe(stringifyJson(toJson(value), indent));
}

/** Quotes what a YAML 1.1 reader, such as kubectl, would take for a boolean or a number. The value must be unmarked. */
export function toYaml(value: Value): string {
  const document = new Document(value, { compat: 'yaml-1.1', aliasDuplicateObjects: false, sortMapEntries: true });
  visit(document, {
    Scalar(_, scalar) {
      if (typeof scalar.value === 'string' && needsEscapes(scalar.value)) scalar.type = 'QUOTE_DOUBLE';
    },
  });
  return escapeUnsafe(document.toString({ lineWidth: 0, doubleQuotedAsJSON: true }));
}
