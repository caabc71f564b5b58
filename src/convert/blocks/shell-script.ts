import { constant, field, fixedText, resolved, stringOf } from '../cel/build.ts';
import { asSensitive } from '../cel/coerce.ts';
import { mapValues } from '../cel/loops.ts';
import { type Cel, type Handle, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { blocksOf } from '../hcl/syntax.ts';
import { type Interpreter, readInterpreter, SH, type TerraformScript } from '../scripts/script.ts';
import { hostOf } from '../scripts/steps.ts';
import { allowOnly, argument, required, workingDirectory } from './arguments.ts';
import type { BlockContext, BlockConversion } from './block.ts';
import { appliedEnvironment, reformattedOutputs, reviewInstance, textOutputs } from './shell-state.ts';
import { readTriggers } from './triggers.ts';

const ARGUMENTS = [
  'lifecycle_commands',
  'environment',
  'sensitive_environment',
  'triggers',
  'interpreter',
  'working_directory',
  'dirty',
];

/** A resource or a data source of terraform-provider-shell. */
export function convertShellScript(context: BlockContext): BlockConversion {
  const { block, scope, lifecycle, environment, writer } = context;
  allowOnly(block, ARGUMENTS);
  // The provider sets `dirty` when it sees drift, and a configuration's `false` then makes that a change.
  if (fixedText(argument(block, 'dirty', scope) ?? constant(false)) !== 'false')
    refuse('its dirty is not false', block.attributes.get('dirty')?.location);
  const provider = context.shellProvider();
  const [plain, secret] = ['environment', 'sensitive_environment'].map((name) => argument(block, name, scope));
  for (const map of [provider.environment, plain, secret && mapValues(secret, asSensitive)])
    if (map) environment.merge(map);

  const interpreter = readInterpreter(argument(block, 'interpreter', scope)) ?? provider.interpreter;
  const scripts = readScripts(context, interpreter ?? { interpreter: SH });
  const host = hostOf([...scripts.values()], true);
  for (const script of scripts.values()) writer.announce(script);
  const triggers = readTriggers(context, 'triggers');
  const isRead = block.type === 'resource' && scripts.has('read');
  const secrets = provider.secrets.filter((name) => !namesIn(secret)?.includes(name));
  const ignoresScripts = lifecycle.ignores('lifecycle_commands');
  const written = [...scripts].map(([name, script]) => [name, writer.field(script, host)] as const);
  const ignored = [
    ...lifecycle.ignoredKeys('environment', namesIn(plain)),
    ...lifecycle.ignoredKeys('sensitive_environment', namesIn(secret)),
    ...(ignoresScripts ? environment.added.keys() : []),
  ];

  const ignoreChanges = [
    ...(ignoresScripts ? ['scripts'] : []),
    ...(isRead && lifecycle.ignores('dirty') ? ['outputs'] : []),
    ...ignored.map((name) => `environment.${name}`),
    ...triggers.ignored,
  ];
  return {
    fields: new Map<string, unknown>([
      ...written,
      ['triggers', triggers.field],
      ['secrets', new Map(secrets.map((name) => [name, new Map([['env', name]])]))],
      ['interpreter', host],
      ['working_directory', workingDirectory(argument(block, 'working_directory', scope), scope)],
      ['capture', 'stdout'],
      ['gone_on', isRead ? ['empty'] : undefined],
      ['replace_on', isRead && !scripts.has('update') ? ['drift'] : undefined],
      ['ignore_changes', ignoreChanges],
      ['mutex', provider.mutex],
    ]),
    outputs: 'output',
    attribute(self, name) {
      if (name === 'output') return textOutputs(self, context.instances);
      if (name === 'environment' && ignored.length === 0) return environmentOf(self, context.title);
      if (name === 'triggers') return triggers.of(self);
      return name === 'id' && block.type === 'resource' ? field(self, 'id', STRING) : undefined;
    },
    applied: (attributes, wanted) => ({
      triggers: triggers.applied(attributes, wanted),
      environment: appliedEnvironment(attributes, wanted, environment, [
        namesIn(provider.environment),
        'environment' in attributes ? [] : namesIn(plain),
        'sensitive_environment' in attributes ? [] : namesIn(secret),
      ]),
    }),
    review: (attributes, wanted) =>
      block.type === 'data'
        ? { remarks: reformattedOutputs(attributes) }
        : reviewInstance(attributes, wanted, ignoresScripts ? new Map() : scripts, environment),
  };
}

/** Only entry by entry: the spec's `environment` holds more than Terraform's did. */
function environmentOf(self: Cel, title: string): Cel {
  const attribute: Handle['attribute'] = (entries, name) => stringOf(field(entries, name));
  return field(self, 'environment', { kind: 'handle', name: `${title}.environment`, attribute });
}

/** Undefined if they are computed. */
function namesIn(map: Cel | undefined): string[] | undefined {
  const entries = map ? resolved(map).entries : new Map();
  return entries && [...entries.keys()];
}

const COMMANDS = ['create', 'read', 'update', 'delete'];

function readScripts({ block, scope }: BlockContext, interpreter: Interpreter): Map<string, TerraformScript> {
  const [commands = refuse('it has no lifecycle_commands block')] = blocksOf(block, 'lifecycle_commands');
  allowOnly(commands, block.type === 'data' ? ['read'] : COMMANDS);
  const scripts = new Map<string, TerraformScript>();
  for (const name of COMMANDS) {
    const isNeeded = name === (block.type === 'data' ? 'read' : 'create');
    if (!isNeeded && (argument(commands, name, scope) ?? { constant: '' }).constant === '') continue;
    const [text, location] = required(commands, name, scope);
    scripts.set(name, { text, ...interpreter, location });
  }
  return scripts;
}
