import { findExpressionInScript } from '../../expr/split.ts';
import { UserError } from '../../model/diagnostic.ts';
import { SCRIPT_NAMES, type ScriptName, type Scripts } from '../../model/record.ts';
import { withFinalNewline } from '../../model/util/text.ts';
import type { YamlNode } from '../../yaml/parse.ts';
import { checkNotUtf16 } from '../check/file-text.ts';
import { fromRoot } from '../paths.ts';
import { childOf, entriesOf, literalOf, type SpecParser, textOf } from './parser.ts';

/** A script that cannot be read is reported and becomes empty text, so that it is not also reported as missing. */
export function readScripts(parser: SpecParser, block: YamlNode): Scripts {
  const scripts: { [name in ScriptName]?: string } = {};
  for (const name of SCRIPT_NAMES) {
    const node = childOf(block, name);
    if (node) scripts[name] = readScript(parser, name, node);
  }
  return scripts;
}

/** `hint` says how else to pass a value, where the script has no `environment`. */
export function readScript(parser: SpecParser, name: string, node: YamlNode, hint?: string): string {
  const script = node.kind === 'map' ? readScriptFile(parser, node) : readInlineScript(parser, node, hint);
  if (script?.trim() === '') {
    parser.report(`The "${name}" script is empty.`, 'To do nothing, write "true".', node.location);
  }
  return script ?? '';
}

function readInlineScript(parser: SpecParser, node: YamlNode, hint: string | undefined): string | undefined {
  const script = textOf(node);
  const found = script === undefined ? undefined : findExpressionInScript(script, parser.file.hasStages);
  if (found && node.kind === 'scalar') {
    const name = variableFor(found.source);
    parser.report(
      'Scripts are never expanded, so that a value cannot become code.',
      hint ?? `Add "${name}: \${{ ${found.source} }}" under "environment", and write "$${name}" in the script.`,
      node.locate(found.start, found.end),
    );
  }
  return script;
}

/** A hint must not suggest these names, since the shell uses them. */
const SHELL_NAMES = ['PATH', 'HOME', 'USER', 'SHELL', 'PWD', 'IFS', 'UID', 'LANG', 'TERM', 'ENV'];

function variableFor(source: string): string {
  const words = /[A-Za-z_][\w-]*(?:\.[A-Za-z_][\w-]*)+/.exec(source)?.[0].split('.') ?? [];
  const name = (words.findLast((word) => word !== 'text' && word !== 'outputs') ?? 'value')
    .replaceAll('-', '_')
    .toUpperCase();
  return SHELL_NAMES.includes(name) ? `MY_${name}` : name;
}

function readScriptFile(parser: SpecParser, node: YamlNode): string | undefined {
  const { dir, files, problems } = parser.file;
  const path = literalOf(childOf(node, 'file'), 'file', problems);
  if (!path) return undefined;
  return parser.attempt(path.location, () => {
    const text = files.read(fromRoot(dir, path.text));
    if (typeof text === 'string') checkNotUtf16({ name: path.text, text });
    // With only CRs for line ends, a `#!` line would comment out the whole script.
    const script = typeof text === 'string' && !text.includes('\n') ? text.replaceAll('\r', '\n') : text;
    // An editor that adds or drops the last newline has not edited the script.
    if (typeof script === 'string') return withFinalNewline(script);
    throw new UserError({
      message: `The script file ${JSON.stringify(path.text)} does not exist.`,
      hint: 'Create it, or correct the path, which starts from the folder of this spec.',
    });
  });
}

const TASK_NAME = /^\w[\w:.-]*$/;

/** Each script by its name. Undefined if the block has none. */
export function readTasks(parser: SpecParser, block: YamlNode): Map<string, string> | undefined {
  const written = childOf(block, 'tasks');
  if (!written) return undefined;
  const tasks = new Map<string, string>();
  for (const [name, { node, keyLocation }] of entriesOf(written)) {
    if (!TASK_NAME.test(name)) {
      const hint = 'Use letters, digits and any of "_-.:", and start with a letter, as in logs or db:dump.';
      parser.report(`${JSON.stringify(name)} is not a valid name for a task.`, hint, keyLocation);
    }
    tasks.set(name, readScript(parser, name, node));
  }
  return tasks;
}
