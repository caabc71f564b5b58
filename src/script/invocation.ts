import { basename } from 'node:path';
import { UserError } from '../model/diagnostic.ts';
import { SCRIPT_COPY } from '../model/files.ts';
import type { Capture } from '../model/record.ts';
import { mapDict } from '../model/util/dict.ts';
import { type JsonObject, stringifyJson } from '../model/util/json.ts';
import { shellQuote } from '../model/util/text.ts';
import { jsonToText } from '../model/value.ts';
import { codeLayoutOf } from './helpers.ts';
import type { AssetFiles, Job, Terminal } from './runner.ts';
import { ENTRY_BYTES, variablesOf } from './variables.ts';

/** How to start a job from a POSIX shell, on this machine or another. */
export interface Invocation {
  /** Private files to write first, by the suffix of their path. A suffix may hold folders. */
  readonly files: ReadonlyMap<string, string>;
  /** The suffixes of the files that can be run. */
  readonly executables: readonly string[];
  /** Symbolic links to make, with their targets. There are none on another host. */
  readonly links: ReadonlyMap<string, string>;
  /** What to copy. Each suffix is a new folder and the asset's own name. */
  readonly assets: ReadonlyMap<string, AssetFiles>;
  /**
   * Defines `shellform_start PREFIX RESULT STDOUT`, which replaces its subshell with the script. It
   * holds secrets, so it may travel only through a pipe. The shell must define `shellform_refuse WHY`
   * and `shellform_exec COMMAND…`, and on another host `shellform_lacks_bash`.
   */
  readonly definition: string;
}

export const DEFAULT_INTERPRETER: readonly string[] = ['bash', '-euo', 'pipefail'];

const NO_LINKS: ReadonlyMap<string, string> = new Map();

/** An interpreter that ends in `-c`, `-ec` or the like takes the script's text instead of a path. */
const TAKES_TEXT = /^-[elux]*c$/;

/** Throws a UserError if the job cannot be started. */
export function invocationOf(job: Job): Invocation {
  const files = new Map<string, string>();
  const privateFile = (suffix: string, content: string): string => {
    files.set(suffix, content);
    return privatePath(suffix);
  };
  const assets = new Map<string, AssetFiles>();
  const copyOf = (asset: AssetFiles): string => {
    const suffix = `asset${assets.size}/${basename(asset.path)}`;
    assets.set(suffix, asset);
    return privatePath(suffix);
  };

  const variables = variablesOf(job);
  const assignments = ['SHELLFORM_OUTPUT="$2"'];
  for (const [name, variable] of variables) {
    if (variable === null) continue;
    if (typeof variable === 'string') assignments.push(`${name}=${shellQuote(variable)}`);
    // Numbered, because names that differ only in case are one file on macOS.
    else if ('content' in variable)
      assignments.push(`${name}=${privateFile(`${files.size}-${name}`, variable.content)}`);
    else if (!job.dryRun) assignments.push(`${name}=${copyOf(variable)}`);
  }

  const code = codeLayoutOf(job, programOf(job));
  const executables: string[] = [];
  if (code && job.helpers) {
    assignments.push(`SHELLFORM_HELPERS=${privatePath(code.folder)}`);
    for (const [path, text] of Object.entries(job.helpers)) {
      files.set(`${code.folder}/${path}`, text);
      if (text.startsWith('#!')) executables.push(`${code.folder}/${path}`);
    }
  }

  const interpreter = interpreterOf(job);
  const script = TAKES_TEXT.test(interpreter.at(-1) ?? '')
    ? asArgument(job.script)
    : privateFile(code ? `${code.folder}/${SCRIPT_COPY}` : 'script', job.script);
  const stdin = job.outputs
    ? privateFile('stdin', `${stringifyJson(asInput(job.outputs, job.capture))}\n`)
    : '/dev/null';
  const redirections = `<${stdin} 3>>"$2"${job.capture === 'stdout' ? ' >>"$3"' : ''}`;
  const words = [script, ...argumentsOf(job, interpreter).map(shellQuote), redirections].join(' ');
  const run = (command: string): string => `shellform_exec ${job.dryRun ? '/bin/sh -c :' : `${command} ${words}`}`;
  const startScript = [
    job.connection &&
      interpreter === DEFAULT_INTERPRETER &&
      `if shellform_lacks_bash; then ${run('sh -euo "$shellform_option"')}; fi`,
    `${existenceTest(interpreter[0] ?? '')} || shellform_refuse interpreter`,
    programOf(job) !== interpreter[0] && `${existenceTest(programOf(job))} || shellform_refuse program`,
    run(interpreter.map(shellQuote).join(' ')),
  ];
  // Unsetting first takes away the special meaning of names such as GROUPS and RANDOM.
  const unset = Object.keys({ ...job.environment, ...job.files, ...job.assets, ...job.secrets });
  const lines = [
    'shellform_start() {',
    job.workingDirectory && `cd ${directoryWord(job.workingDirectory)} 2>&- || shellform_refuse directory`,
    unset.length > 0 && `unset -v ${unset.join(' ')}`,
    `export ${assignments.join(' ')}`,
    ...(job.terminal ? [startCommand(job.terminal)] : startScript),
    '}\n',
  ];
  const definition = lines.filter(Boolean).join('\n');
  if (definition.includes('\0')) throw new UserError({ message: 'the script or its settings hold a NUL character' });
  return { files, executables, links: code?.links ?? NO_LINKS, assets, definition };
}

function startCommand({ command }: Terminal): string {
  return `shellform_exec ${command.map(shellQuote).join(' ') || '"${SHELL:-sh}"'} 3>>"$2"`;
}

/** After `-c`, a shell takes the first word for `$0`. */
function argumentsOf({ args = [] }: Job, interpreter: readonly string[]): readonly string[] {
  const isShellWithText = TAKES_TEXT.test(interpreter.at(-1) ?? '') && interpreter.some((word) => /sh$/.test(word));
  return args.length > 0 && isShellWithText ? ['task', ...args] : args;
}

function privatePath(suffix: string): string {
  return `"$1"${shellQuote(suffix)}`;
}

export function interpreterOf({ interpreter, script }: Pick<Job, 'interpreter' | 'script'>): readonly string[] {
  if (interpreter?.length) return interpreter;
  const [, program, rest = ''] = /^#![ \t]*(\S+)(.*)/.exec(script) ?? [];
  if (program === undefined) return DEFAULT_INTERPRETER;
  // `env -S` splits its own argument, and knows about quotes.
  const splitsItself = program.endsWith('/env') && rest.trim().startsWith('-S');
  return [program, ...(splitsItself ? [rest.trim()] : (rest.match(/\S+/g) ?? []))];
}

/** The program that reads the script: `python3` in `#!/usr/bin/env python3`. If `env` has options other than -S, this is `env`. */
export function programOf(job: Job): string {
  const [program = '', argument = ''] = interpreterOf(job);
  const named = /(^|\/)env$/.test(program) ? /^(?:-S\s*)?([\w./][\w./+-]*)(?:\s|$)/.exec(argument)?.[1] : undefined;
  return named ?? program;
}

function asArgument(script: string): string {
  if (Buffer.byteLength(script) < ENTRY_BYTES) return shellQuote(script);
  throw new UserError({
    message: 'the script is too large to be an argument of its interpreter',
    hint: 'Take `-c` off the end of `interpreter`, so that it gets the script as a file.',
  });
}

function directoryWord(directory: string): string {
  if (directory === '~' || directory.startsWith('~/')) return `"$HOME"${shellQuote(directory.slice(1))}`;
  return shellQuote(directory.startsWith('/') ? directory : `./${directory}`);
}

function existenceTest(program: string): string {
  const word = shellQuote(program);
  return program.includes('/') ? `[ -f ${word} ] && [ -x ${word} ]` : `command -v -- ${word} >/dev/null`;
}

/** Scripts written for terraform-provider-shell expect each output as text. */
function asInput(outputs: JsonObject, capture: Capture | undefined): JsonObject {
  return capture === 'stdout' ? mapDict(outputs, (value) => jsonToText(value ?? '')) : outputs;
}
