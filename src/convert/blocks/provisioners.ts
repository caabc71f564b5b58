import { constant, fixedText, joined, list, resolved } from '../cel/build.ts';
import { asData, concatenate, partsOf } from '../cel/coerce.ts';
import type { Cel } from '../cel/types.ts';
import { at, refuse } from '../diagnostics/refusal.ts';
import { blocksOf, type HclBlock, wordOf } from '../hcl/syntax.ts';
import { isShell, readInterpreter, type ScriptWriter, SH } from '../scripts/script.ts';
import type { ProvisionerStep } from '../scripts/steps.ts';
import { allowOnly, argument, required } from './arguments.ts';
import { type ConvertedConnection, convertConnection } from './connection.ts';
import { connectionOf, isDestroy } from './machines.ts';
import { type UploadContext, uploadScript } from './upload.ts';

export interface Provisioners {
  readonly steps: readonly ProvisionerStep[];
  readonly connection?: ConvertedConnection;
}

type Command = Pick<ProvisionerStep, 'text' | 'location'> & Partial<ProvisionerStep>;

const COMMON = ['when', 'on_failure', 'connection'];
const KINDS = new Map([
  ['local-exec', localExec],
  ['remote-exec', remoteExec],
  ['file', upload],
]);

/** They all run on one machine. */
export function readProvisioners(resource: HclBlock, context: UploadContext): Provisioners {
  const provisioners = blocksOf(resource, 'provisioner');
  const settings = provisioners[0] && connectionOf(resource, provisioners[0]);
  const connection = settings && at(settings.location, () => convertConnection(settings, context));
  const steps = provisioners.flatMap((block): ProvisionerStep[] => {
    const read =
      KINDS.get(block.labels[0] ?? '') ??
      refuse(`shellform has nothing like the ${block.labels[0]} provisioner`, block.location);
    const action = isDestroy(block) ? 'delete' : 'create';
    const mayFail = wordOf(block.attributes.get('on_failure')) === 'continue';
    const commands = at(block.location, () => read(block, context));
    return commands.map((command) => ({ interpreter: SH, action, mayFail, ...command }));
  });
  return { steps, connection };
}

function localExec(block: HclBlock, { scope }: UploadContext): Command[] {
  allowOnly(block, [...COMMON, 'command', 'environment', 'interpreter', 'working_dir', 'quiet']);
  const [text, location] = required(block, 'command', scope);
  const interpreter = readInterpreter(argument(block, 'interpreter', scope));
  const [environment, directory] = ['environment', 'working_dir'].map((name) => argument(block, name, scope));
  return [{ text, location, ...interpreter, environment, directory }];
}

function remoteExec(block: HclBlock, context: UploadContext): Command[] {
  allowOnly(block, [...COMMON, 'inline', 'script', 'scripts']);
  const name = ['script', 'scripts'].find((each) => block.attributes.has(each)) ?? 'inline';
  const [value, location] = required(block, name, context.scope);
  const { items } = name === 'script' ? list([value]) : resolved(value);
  const lines = items ?? [joined(asData(value), '\n')];
  const texts =
    name === 'inline'
      ? [concatenate(lines.flatMap((line) => [line, constant('\n')]))]
      : (items ?? refuse('its scripts are a computed list', location)).map((path) =>
          context.scope.files.content(path, false),
        );
  return texts.map((text) => ({ location, ...asProgram(text, context.writer) }));
}

/** Terraform uploads a script and runs it as a program, so its `#!` line counts. */
function asProgram(text: Cel, writer: ScriptWriter): Pick<Command, 'text' | 'interpreter'> {
  const [first = text] = partsOf(text);
  const start = text.file?.text ?? fixedText(partsOf(resolved(first))[0] ?? first);
  const [, line] = /^#!(.*)/.exec(start ?? '') ?? [];
  const interpreter = line === undefined ? SH : [...line.trim().split(/\s+/), '-c'];
  if (start !== undefined && (isShell(interpreter) || /python/.test(line ?? ''))) return { text, interpreter };
  const commands = [
    `script=$(mktemp) && trap 'rm -f "$script"' EXIT &&`,
    `printf %s ${writer.word(text, 'script')} >"$script" && chmod +x "$script" && "$script"`,
  ];
  return { text: constant(commands.join('\n')), interpreter: SH };
}

function upload(block: HclBlock, context: UploadContext): Command[] {
  allowOnly(block, [...COMMON, 'source', 'content', 'destination']);
  return [{ text: constant(uploadScript(block, context)), location: block.location }];
}
