import { constant, fixedText, resolved, typed } from '../cel/build.ts';
import { concatenate } from '../cel/coerce.ts';
import type { Cel } from '../cel/types.ts';
import { STRING } from '../cel/types.ts';
import { at, refuse } from '../diagnostics/refusal.ts';
import { type Block, blocksOf, wordOf } from '../hcl/syntax.ts';
import type { ScriptInputs } from '../scripts/inputs.ts';
import { isShell, readInterpreter, SH } from '../scripts/script.ts';
import type { ProvisionerStep } from '../scripts/steps.ts';
import { allowOnly, argument, required } from './arguments.ts';
import type { BlockContext } from './block.ts';
import { convertConnection } from './connection.ts';

export interface Provisioners {
  readonly steps: readonly ProvisionerStep[];
  readonly connection?: Cel;
}

interface ProvisionerContext extends Pick<BlockContext, 'scope' | 'writer' | 'isPrivate'> {
  /** Takes the contents that `file` provisioners upload. */
  readonly files: ScriptInputs;
}

type Command = Pick<ProvisionerStep, 'text' | 'location'> & Partial<ProvisionerStep>;

const COMMON = ['when', 'on_failure', 'connection'];
const KINDS = new Map([
  ['local-exec', localExec],
  ['remote-exec', remoteExec],
  ['file', upload],
]);

export function readProvisioners(resource: Block, context: ProvisionerContext): Provisioners {
  const provisioners = blocksOf(resource, 'provisioner');
  const connections = provisioners.map((block) =>
    !['remote-exec', 'file'].includes(block.labels[0] ?? '')
      ? undefined
      : at(block.location, () =>
          convertConnection(
            [resource, block].flatMap((body) => blocksOf(body, 'connection')),
            context.scope,
          ),
        ),
  );
  const [connection] = connections;
  const elsewhere = provisioners.find((_block, at) => connections[at]?.code !== connection?.code);
  if (elsewhere) {
    const hint = "All of a resource's scripts run in one place. Split it into one resource for each.";
    refuse('its provisioners run on more than one machine', elsewhere.location, hint);
  }
  const steps = provisioners.flatMap((block): ProvisionerStep[] => {
    const read =
      KINDS.get(block.labels[0] ?? '') ??
      refuse(`shellform has nothing like the ${block.labels[0]} provisioner`, block.location);
    const action = wordOf(block.attributes.get('when')) === 'destroy' ? 'delete' : 'create';
    const mayFail = wordOf(block.attributes.get('on_failure')) === 'continue';
    return at(block.location, () => read(block, context)).map((command) => ({
      interpreter: SH,
      action,
      mayFail,
      ...command,
    }));
  });
  return { steps, connection };
}

function localExec(block: Block, { scope }: ProvisionerContext): Command[] {
  allowOnly(block, [...COMMON, 'command', 'environment', 'interpreter', 'working_dir', 'quiet']);
  const [text, location] = required(block, 'command', scope);
  const interpreter = readInterpreter(argument(block, 'interpreter', scope)) ?? SH;
  const [environment, directory] = ['environment', 'working_dir'].map((name) => argument(block, name, scope));
  return [{ text, location, interpreter, environment, directory }];
}

function remoteExec(block: Block, { scope }: ProvisionerContext): Command[] {
  allowOnly(block, [...COMMON, 'inline', 'script', 'scripts']);
  const name = ['script', 'scripts'].find((each) => block.attributes.has(each)) ?? 'inline';
  const [value, location] = required(block, name, scope);
  const items =
    name === 'script' ? [value] : (resolved(value).items ?? refuse(`its ${name} is a computed list`, location));
  const texts =
    name === 'inline'
      ? [concatenate(items.flatMap((line) => [line, constant('\n')]))]
      : items.map((path) => scope.files.content(path, false));
  return texts.map((text) => {
    const start = text.file?.text ?? fixedText(text.parts?.[0] ?? text);
    if (start === undefined && name !== 'inline') refuse('its script is not a file that exists now', location);
    return { text, location, interpreter: interpreterOf(start ?? '') };
  });
}

/** Terraform runs an uploaded script as a program, so its `#!` line counts. */
function interpreterOf(script: string): readonly string[] {
  const [, line] = /^#!(.*)/.exec(script) ?? [];
  const interpreter = line === undefined ? SH : [...line.trim().split(/\s+/), '-c'];
  return isShell(interpreter) || /python/.test(line ?? '')
    ? interpreter
    : refuse('its remote script is for neither a shell nor Python');
}

function upload(block: Block, { scope, writer, files, isPrivate }: ProvisionerContext): Command[] {
  allowOnly(block, [...COMMON, 'source', 'content', 'destination']);
  const source = argument(block, 'source', scope);
  const content = source ? scope.files.content(source, true) : required(block, 'content', scope)[0];
  if (source && (fixedText(source) === undefined ? scope.files.isFolderToday(source) : !content.file)) {
    refuse('its source is a folder, or is not there', undefined, 'A file provisioner converts for one text file.');
  }
  const [destination, location] = required(block, 'destination', scope);
  const target = writer.word(destination).replace(/^(['"])~\//, '~/$1');
  if (isPrivate(content))
    return [{ text: constant(`printf %s ${writer.word(typed(content, STRING), 'content')} >${target}`), location }];
  const name = files.add(content, `file_${fixedText(destination)?.split('/').at(-1) ?? 'content'}`);
  return [{ text: constant(`cat "$${name}" >${target}`), location }];
}
