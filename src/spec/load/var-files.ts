import { type Diagnostic, type Location, type SourceFile, UserError } from '../../model/diagnostic.ts';
import { isJsonObject, type JsonObject, tryParseJson } from '../../model/util/json.ts';
import { matchAt } from '../../model/util/text.ts';
import { fromJson, type Value } from '../../model/value.ts';
import { yamlToValue } from '../../yaml/parse.ts';
import { checkSavedText, parseUserYaml } from '../check/file-text.ts';

export interface Assignment {
  readonly name: string;
  readonly value: Value;
  readonly location: Location;
}

const BLANK_LINES = /(?:[ \t]*(?:#.*)?(?:\n|$))*/y;
const DOTENV_NAME = /[ \t]*(?:export[ \t]+)?([A-Za-z_][\w.-]*)[ \t]*=/y;
const DOTENV_VALUE =
  /(?:[ \t]*(?:"([^"\\]*(?:\\[\s\S][^"\\]*)*)"|'([^']*)')[ \t]*(?:#.*)?|(?![ \t]*["'])(.*))(?:\n|$)/y;
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' };

function skipBlankLines(text: string, at: number): number {
  return at + (matchAt(BLANK_LINES, text, at)?.[0].length ?? 0);
}

/** YAML, JSON or dotenv. The content tells them apart, as a file from a CI secret has no telling name. */
export function readVarFile(file: SourceFile): Assignment[] {
  checkSavedText(file);
  if (matchAt(DOTENV_NAME, file.text, skipBlankLines(file.text, 0))) return readDotenv(file);
  const root = parseUserYaml(file);
  if (!root) return [];
  if (root.kind !== 'map') {
    const hint = 'Write "name: value" lines, a JSON object, or "name=value" lines.';
    throw new UserError({ message: 'A var file must map names to values.', hint, location: root.location });
  }
  const json = asJson(file.text);
  return Array.from(root.entries, ([name, entry]) => ({
    name,
    value: json ? fromJson(json[name] ?? null) : yamlToValue(entry.node),
    location: entry.keyLocation,
  }));
}

/** In JSON `3.0` and `1e3` are numbers, while our YAML keeps them as text. */
function asJson(text: string): JsonObject | undefined {
  const json = tryParseJson(text);
  return isJsonObject(json) ? json : undefined;
}

/** Node's own `parseEnv` skips a line that it cannot read, and cuts a value at any `#`. */
function readDotenv(file: SourceFile): Assignment[] {
  const { text } = file;
  const assignments: Assignment[] = [];
  const problems: Diagnostic[] = [];
  for (let at = skipBlankLines(text, 0); at < text.length; at = skipBlankLines(text, at)) {
    const lineEnd = text.indexOf('\n', at);
    const location = { file, start: at, end: lineEnd < 0 ? text.length : lineEnd };
    const name = matchAt(DOTENV_NAME, text, at);
    const value = name && matchAt(DOTENV_VALUE, text, at + name[0].length);
    if (name && value) {
      assignments.push({ name: name[1] ?? '', value: dotenvValue(value), location });
      at = value.index + value[0].length;
    } else {
      const hint = name ? 'Close the quote, and put nothing after it.' : 'Quote a value that spans lines.';
      problems.push({ message: 'This line is not of the form name=value.', hint, location });
      at = location.end;
    }
  }
  if (problems.length > 0) throw new UserError(problems);
  return assignments;
}

function dotenvValue([, doubleQuoted, singleQuoted, bare = '']: RegExpExecArray): string {
  if (doubleQuoted === undefined) return singleQuoted ?? bare.replace(/[ \t]#.*/, '').trim();
  return doubleQuoted.replace(/\\([nrt"\\$])/g, (_, char: string) => ESCAPES[char] ?? char);
}
