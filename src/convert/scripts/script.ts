import { posix } from 'node:path';
import { findExpressionInScript } from '../../expr/split.ts';
import type { Location } from '../../model/diagnostic.ts';
import { shellQuote } from '../../model/util/text.ts';
import { binary, call, choose, constant, fixedText, joined, method, resolved } from '../cel/build.ts';
import { asText, concatenate, isFixed, partsOf } from '../cel/coerce.ts';
import { mapList, overPresent } from '../cel/loops.ts';
import { ANY, type Cel, STRING } from '../cel/types.ts';
import { at, refuse } from '../diagnostics/refusal.ts';
import type { ScriptInputs } from './inputs.ts';
import { isOnlyText } from './quoting.ts';
import { HOLE, splice } from './splice.ts';

export const SH: readonly string[] = ['/bin/sh', '-c'];

export interface Interpreter {
  readonly interpreter: readonly string[];
  /** An interpreter that an expression gives. The shell in `interpreter` starts it. */
  readonly computedInterpreter?: Cel;
}

/** A script as Terraform had it: text with values pasted in, which is the last argument of an interpreter. */
export interface TerraformScript extends Interpreter {
  readonly text: Cel;
  readonly location: Location;
}

export function readInterpreter(interpreter: Cel | undefined): Interpreter | undefined {
  if (!interpreter || interpreter.constant === null) return undefined;
  const words = resolved(interpreter).items?.map(fixedText) ?? [undefined];
  if (!words.every((word) => word !== undefined)) return { interpreter: SH, computedInterpreter: interpreter };
  if (words.length === 0) return undefined;
  // Only a separate -c tells shellform to pass the script's text.
  const [, flags] = /^(-[a-z]+)c$/.exec(words.at(-1) ?? '') ?? [];
  return {
    interpreter: flags && isShell([...words.slice(0, -1), '-c']) ? [...words.slice(0, -1), flags, '-c'] : words,
  };
}

export function isShell(interpreter: readonly string[]): boolean {
  const [program] = interpreter.map((word) => posix.basename(word)).filter((word) => word !== 'env');
  return interpreter.at(-1) === '-c' && /^(ba|da|a|k)?sh$/.test(program ?? '');
}

export function isStatic({ text }: TerraformScript): boolean {
  return resolved(text).file !== undefined || partsOf(resolved(text)).every(isFixed);
}

/** Rewrites one block's scripts so that they get Terraform's interpolated values from their environment. */
export class ScriptWriter {
  /** How values reach the scripts written so far: `pasted` into the text as in Terraform, or `quoted` as a variable. */
  readonly styles = new Set<'pasted' | 'quoted'>();
  private readonly environment: ScriptInputs;

  constructor(environment: ScriptInputs) {
    this.environment = environment;
  }

  /** Reserves the names that a script uses. Call it for every script before writing any. */
  announce({ text }: TerraformScript): void {
    const whole = resolved(text);
    this.environment.avoid(whole.file?.text ?? whole.code);
  }

  /** A spec's script field, for a block whose interpreter is `host`. */
  field(script: TerraformScript, host: readonly string[]): string | Map<string, string> {
    const { file } = resolved(script.text);
    return file && !script.computedInterpreter && `${script.interpreter}` === `${host}`
      ? new Map([['file', file.path]])
      : this.text(script, host);
  }

  /** Unless the script is static and has the same interpreter, `host` must be a shell. */
  text(script: TerraformScript, host: readonly string[]): string {
    return at(script.location, () => {
      const whole = resolved(script.text);
      const parts = partsOf(whole);
      const pasted = (): string => this.word(parts.length === 1 && !isFixed(whole) ? script.text : whole, 'script');
      if (script.computedInterpreter)
        return `${this.command(script.computedInterpreter, 'interpreter', SH)} ${pasted()}`;
      const command = script.interpreter.map(shellQuote).join(' ');
      const isHosted = `${script.interpreter}` === `${host}`;
      const text = this.spliced(script, parts);
      if (text !== undefined && findExpressionInScript(text))
        refuse('its script holds "${{", which a spec would refuse');
      if (text !== undefined) return isHosted ? text : `${command} ${shellQuote(text)}`;
      if (!whole.source) this.styles.add('pasted');
      // The host shell fills in the variables first, so the interpreter gets the very text that Terraform built.
      return `${isHosted ? 'eval' : command} ${pasted()}`;
    });
  }

  /** Shell text that runs this list of words as a command, or `fallback` if the list is null or empty. */
  command(words: Cel, hint: string, fallback: readonly string[]): string {
    const { items } = resolved(words);
    if (items) return items.map((word) => this.word(word)).join(' ');
    const chosen = choose(binary(words, 'in', constant([null, []])), constant([...fallback]), words);
    return `eval "set -- \${${this.environment.add(joined(mapList(chosen, quotedForShell), ' '), hint)}}"; "$@"`;
  }

  /** Shell text that exports each entry of a map whose names are computed. */
  exports(map: Cel): string {
    const line = (name: Cel, value: Cel): Cel =>
      concatenate([constant('export '), quotedForShell(concatenate([name, constant('='), value]))]);
    const lines = overPresent(call('merge', ANY, map), 'transformList', 'name', line);
    return `eval "\${${this.environment.add(joined(lines, '\n'), 'exports')}}"`;
  }

  /** One shell word that gives exactly this value. */
  word(value: Cel, hint?: string): string {
    const parts = partsOf(value);
    if (parts.every(isFixed)) return shellQuote(parts.map((part) => part.constant).join(''));
    const piece = (part: Cel): string =>
      isFixed(part)
        ? String(part.constant).replace(/[\\"$`]/g, '\\$&')
        : `\${${this.variableFor(part, parts.length === 1 ? hint : undefined)}}`;
    const text = parts.map(piece).join('');
    return `"${text.replaceAll('${{', () => '$""{{')}"`;
  }

  private variableFor(value: Cel, hint?: string): string {
    return value.variable ?? this.environment.add(value, hint);
  }

  private spliced({ interpreter }: TerraformScript, parts: readonly Cel[]): string | undefined {
    const isText = (part: Cel): boolean => typeof part.constant !== 'object' && !String(part.constant).includes(HOLE);
    if (!parts.filter(isFixed).every(isText)) refuse('its script is not text');
    const text = parts.map((part) => (isFixed(part) ? String(part.constant) : HOLE)).join('');
    const values = parts.filter((part) => !isFixed(part));
    if (values.length === 0) return text;
    if (!isShell(interpreter)) return undefined;
    const contexts = splice(text, [])?.contexts;
    if (!contexts?.every((quoting, at) => isOnlyText(values[at] as Cel, quoting))) return undefined;
    if (values.some((value) => !isOnlyText(value, 'argument'))) this.styles.add('quoted');
    const names = values.map((value) => this.variableFor(value));
    return splice(text, names)?.script;
  }
}

function quotedForShell(value: Cel): Cel {
  const escaped = method(asText(value), 'replace', STRING, constant("'"), constant("'\\''"));
  return concatenate([constant("'"), escaped, constant("'")]);
}
