import { constant, field } from '../cel/build.ts';
import { asData } from '../cel/coerce.ts';
import { bind } from '../cel/scope.ts';
import { type Cel, type Handle, STRING } from '../cel/types.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { OWN_ID } from '../scripts/inputs.ts';
import { joinSteps } from '../scripts/steps.ts';
import { allowOnly, argument, exposed, workingDirectory } from './arguments.ts';
import type { BlockContext, BlockConversion } from './block.ts';
import { appliedTexts, connectsThroughSelf, isIgnored, varyingInputs } from './provisioner-inputs.ts';
import { readProvisioners } from './provisioners.ts';
import { type ConvertedTriggers, readTriggers } from './triggers.ts';

const DO_NOTHING = ':';

const HOST_KEYS = {
  message: 'Remote provisioners now connect with your own OpenSSH client, which checks host keys.',
  hint: 'Put each host into known_hosts, or set StrictHostKeyChecking under connection.options.',
};

/** `null_resource` and `terraform_data`. */
export function convertProvisioned(context: BlockContext): BlockConversion {
  const { block, scope, lifecycle, environment, writer, findings, title, isPrivate } = context;
  const triggersName = block.labels[0] === 'null_resource' ? 'triggers' : 'triggers_replace';
  allowOnly(block, [triggersName, 'provisioner', 'connection', ...(triggersName === 'triggers' ? [] : ['input'])]);
  const triggers = readTriggers(context, triggersName);
  const given = argument(block, 'input', scope);
  const input = given && asData(given);
  if (input) environment.add({ ...input, unconverted: undefined, origin: ['input'] }, 'input');

  const [files, assets] = [environment.sibling(), environment.sibling()];
  const inner = bind(scope, [['self', selfOf(triggersName, triggers, input)]]);
  const { steps, connection } = readProvisioners(block, { ...context, scope: inner, files, assets });
  const { scripts, interpreter, directory } = joinSteps(steps, environment, writer, isPrivate);
  const deletion = steps.filter(({ action }) => action === 'delete');
  if (lifecycle.createsBeforeDestroy && deletion.length > 0) {
    const reason = 'it has create_before_destroy, under which a destroy provisioner may not run';
    refuse(reason, lifecycle.createsBeforeDestroy);
  }
  if (connection) findings.warn(HOST_KEYS);

  const inputs = varyingInputs({ environment, files }, deletion, scripts.get('delete'));
  // Terraform stores nothing that only a create provisioner reads, so a credential there must not be stored now.
  const secrets = inputs.filter(
    ({ value, feedsDelete }) => isPrivate(value) && !value.origin && !feedsDelete && !triggers.holds(value),
  );
  environment.withhold(secrets.map(({ name }) => name));
  const ignored = inputs.filter((each) => !secrets.includes(each) && isIgnored(each, triggers, lifecycle));
  const uploads = [...assets.entries().keys()].map((name) => `assets.${name}`);
  const deleteComputes =
    environment.hasComputedNames() ||
    (directory && directory.constant === undefined) ||
    inputs.some(({ feedsDelete, value }) => feedsDelete && !value.origin);
  const computed = deleteComputes ? 'inputs' : connectsThroughSelf(block) ? 'connection' : undefined;
  const takesChanges = (input && !lifecycle.ignores('input')) || environment.hasComputedNames();

  return {
    fields: new Map<string, unknown>([
      ['create', scripts.get('delete') ? undefined : DO_NOTHING],
      // With no delete it would be forgotten, which prevent_destroy allows.
      ['delete', lifecycle.preventsDestroy ? DO_NOTHING : undefined],
      ...scripts,
      ['update', takesChanges && !triggers.always ? DO_NOTHING : undefined],
      ['always', triggers.always || undefined],
      ['triggers', triggers.field],
      ['files', files.toCel()],
      ['assets', assets.toCel()],
      ['connection', connection?.settings],
      ['interpreter', interpreter],
      ['working_directory', connection ? undefined : workingDirectory(directory, scope)],
      ['ignore_changes', triggers.always ? [] : [...triggers.ignored, ...ignored.map(({ path }) => path), ...uploads]],
    ]),
    privateValues: new Map(secrets.map(({ name, value }) => [name, value])),
    privateKey: connection?.privateKey,
    attribute(instance, name) {
      if (name === 'id') return field(instance, 'id', STRING);
      if (name === triggersName) return triggers.of(instance);
      if (name !== 'input' && name !== 'output') return undefined;
      if (input && lifecycle.ignores('input')) refuse(`it reads the input of ${title}, which ignores changes to it`);
      return input ? exposed(instance, input, 'input', environment) : constant(null);
    },
    applied: (attributes, wanted) => ({
      triggers: triggers.applied(attributes, wanted),
      environment: appliedTexts(environment, attributes, wanted.environment),
      files: appliedTexts(files, attributes, wanted.files),
    }),
    needsCurrentState: deletion.length > 0 ? computed : undefined,
  };
}

/** What `self` stands for in a provisioner. */
function selfOf(triggersName: string, triggers: ConvertedTriggers, input: Cel | undefined): Cel {
  const attribute: Handle['attribute'] = (_self, name) => {
    if (name === 'id') return OWN_ID;
    if (name === triggersName) return triggers.own();
    if (name !== 'input' && name !== 'output') refuse(`there is no self.${name}`);
    return { ...(input ?? constant(null)), origin: ['input'], variable: undefined };
  };
  return { code: OWN_ID.code, type: { kind: 'handle', name: 'self', attribute } };
}
