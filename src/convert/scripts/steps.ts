import { inText, object, resolved } from '../cel/build.ts';
import type { Cel } from '../cel/types.ts';
import { checkedName, type ScriptInputs, usesOwnId } from './inputs.ts';
import { isShell, isStatic, type ScriptWriter, SH, type TerraformScript } from './script.ts';

/** One provisioner. */
export interface ProvisionerStep extends TerraformScript {
  readonly action: 'create' | 'delete';
  readonly environment?: Cel;
  readonly directory?: Cel;
  /** `on_failure = continue`. */
  readonly mayFail: boolean;
}

export interface JoinedSteps {
  readonly interpreter: readonly string[];
  /** Where every step runs, if that is one place other than Terraform's root folder. */
  readonly directory?: Cel;
  readonly scripts: Map<string, string | Map<string, string>>;
}

const STOP_ON_FAILURE = '[ $? -eq 0 ] || exit 1';

/** Makes one script of each action's steps. What all steps share becomes a field, and the rest goes into the script. */
export function joinSteps(
  steps: readonly ProvisionerStep[],
  environment: ScriptInputs,
  writer: ScriptWriter,
  isPrivate: (value: Cel) => boolean,
): JoinedSteps {
  for (const step of steps) writer.announce(step);
  const directory = sharedBy(steps.map((step) => step.directory));
  const shared = shareEnvironment(steps, environment, isPrivate);
  const preamble = (step: ProvisionerStep): string[] => [
    ...(step.directory && (!directory || directory.origin) ? [`cd -- ${writer.word(step.directory)} || exit`] : []),
    ...(step.environment && !resolved(step.environment).entries && !environment.hasComputedNames()
      ? [writer.exports(step.environment)]
      : []),
    ...[...(resolved(step.environment ?? object(new Map())).entries ?? [])]
      .filter(([name, value]) => !shared.has(name) && value.constant !== null)
      .map(([name, value]) => `export ${checkedName(name)}=${writer.word(value, name)}`),
  ];
  const groups = (['create', 'delete'] as const)
    .map((action) => [action, steps.filter((step) => step.action === action)] as const)
    .filter(([, group]) => group.length > 0);
  const isBare = (group: readonly ProvisionerStep[]): boolean =>
    group.length === 1 && group.every((step) => !step.mayFail && preamble(step).length === 0);
  const areAllBare = groups.every(([, group]) => isBare(group));
  const interpreter = hostOf(steps, areAllBare);

  const write = (group: readonly ProvisionerStep[]): string | Map<string, string> => {
    const [first] = group as [ProvisionerStep];
    if (isBare(group)) return writer.field(first, interpreter);
    const body = (step: ProvisionerStep): string =>
      [...preamble(step), writer.text(step, interpreter).replace(/\n$/, '')].join('\n');
    if (group.length === 1 && !first.mayFail) return `${body(first)}\n`;
    // Testing a subshell with || would turn off any "set -e" inside it.
    const lines = group.flatMap((step, at) => {
      const isLast = at === group.length - 1;
      const after = step.mayFail ? ['true  # on_failure = continue'] : isLast ? [] : [STOP_ON_FAILURE];
      return ['(', body(step), ')', ...after];
    });
    return `${lines.join('\n')}\n`;
  };
  return {
    interpreter,
    directory: directory?.origin ? undefined : directory,
    scripts: new Map(groups.map(([action, group]) => [action, write(group)])),
  };
}

/** The interpreter of the block: that of its scripts if it can run them all, else a shell that starts theirs. */
export function hostOf(scripts: readonly TerraformScript[], isBare: boolean): readonly string[] {
  const [{ interpreter } = { interpreter: SH }] = scripts;
  if (scripts.some((script) => `${script.interpreter}` !== `${interpreter}`)) return SH;
  // With -e, the shell that joins steps would stop at one that may fail.
  const canJoin = isShell(interpreter) && (isBare || interpreter.slice(1, -1).every((word) => !word.startsWith('-')));
  return canJoin || (interpreter.at(-1) === '-c' && isBare && scripts.every(isStatic)) ? interpreter : SH;
}

function sharedBy(values: readonly (Cel | undefined)[]): Cel | undefined {
  const [first] = values;
  const isSame = (value: Cel | undefined): boolean => !!first && !!value && inText(value).code === inText(first).code;
  if (!values.every(isSame) || (first && usesOwnId(first))) return undefined;
  // One that comes from the resource's own attributes can be checked against Terraform's state.
  return values.find((value) => value?.origin) ?? first;
}

/** Puts what every step has into the block's environment, and gives the names. */
function shareEnvironment(
  steps: readonly ProvisionerStep[],
  environment: ScriptInputs,
  isPrivate: (value: Cel) => boolean,
): Set<string> {
  const maps = steps.map((step) => step.environment && resolved(step.environment));
  if (maps.some((map) => map && !map.entries)) {
    // Names that are computed cannot be listed under `secrets`, so each step exports a private map itself.
    const map = sharedBy(maps);
    if (map && !isPrivate(map)) environment.merge(map);
    return new Set();
  }
  const shared = [...(maps[0]?.entries?.keys() ?? [])].flatMap((name): [string, Cel][] => {
    const value = sharedBy(maps.map((map) => map?.entries?.get(name)));
    return value ? [[name, value]] : [];
  });
  environment.merge(object(new Map(shared)));
  return new Set(shared.map(([name]) => name));
}
