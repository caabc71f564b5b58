import type { Location } from '../../model/diagnostic.ts';
import { field, itemAt, list } from '../cel/build.ts';
import { asData } from '../cel/coerce.ts';
import { loop } from '../cel/loops.ts';
import type { TerraformScope } from '../cel/scope.ts';
import { ANY, type Cel, handleIn, itemType, listType } from '../cel/types.ts';
import type { ConversionFindings } from '../diagnostics/findings.ts';
import { refuse } from '../diagnostics/refusal.ts';
import { blocksOf, type Expr, type HclBlock, pathOf, wordOf } from '../hcl/syntax.ts';
import { translate } from '../translate/expression.ts';
import { allowOnly } from './arguments.ts';

export interface LifecycleBlock {
  readonly preventsDestroy: boolean;
  readonly createsBeforeDestroy?: Location;
  /** Names of resources in the spec. */
  readonly replacedBy: readonly string[];
  /** For the entries of `replace_triggered_by` that name one instance or one attribute. */
  readonly extraTriggers: ReadonlyMap<string, Cel>;
  /** Whether `ignore_changes` covers this argument, or this key of it. */
  ignores(argument: string, key?: string): boolean;
  /** The keys of a map argument that it covers. `all` lists that map's keys, where they are known. */
  ignoredKeys(argument: string, all: Iterable<string> | undefined): string[];
}

function itemsOf(expr: Expr | undefined): readonly Expr[] {
  if (expr && expr.kind !== 'list') refuse('it needs a written-out list here', expr.location);
  return expr?.items ?? [];
}

/** `nameOf` gives the name in the spec of a resource that is converted. */
export function readLifecycle(
  block: HclBlock,
  scope: TerraformScope,
  nameOf: (address: string) => string | undefined,
  findings: ConversionFindings,
): LifecycleBlock {
  const [lifecycle] = blocksOf(block, 'lifecycle');
  const names = ['prevent_destroy', 'create_before_destroy', 'ignore_changes', 'replace_triggered_by'];
  if (lifecycle) allowOnly(lifecycle, [...names, 'precondition', 'postcondition']);
  const [protection, early, ignored, triggers] = names.map((name) => lifecycle?.attributes.get(name));
  if (protection && protection.kind !== 'literal') refuse('its prevent_destroy is computed', protection.location);

  const paths =
    wordOf(ignored) === 'all'
      ? [[]]
      : itemsOf(ignored).map((item) => (item.kind === 'literal' ? [wordOf(item)] : pathOf(item)));
  const ignores = (argument: string, key?: string): boolean =>
    paths.some(([name = argument, step = key]) => name === argument && step === key);
  const isPartOfValue = paths.some(
    (path) => path.length > (path[0] === 'input' ? 1 : 2) && path[0] !== 'lifecycle_commands',
  );
  if (isPartOfValue) refuse('it ignores changes to a part of a value', ignored?.location);

  const replacedBy: string[] = [];
  const extraTriggers = new Map<string, Cel>();
  for (const item of itemsOf(triggers)) {
    const [type, name, ...rest] = pathOf(item);
    const target = nameOf(`${type}.${name}`);
    const key = [target ?? `${type}_${name}`, ...rest.filter(Boolean)].join('_');
    if (target !== undefined && rest.length === 0) {
      replacedBy.push(target);
      continue;
    }
    const value = translate(item, scope);
    const isWhole = target === undefined && handleIn(value.type);
    extraTriggers.set(key, isWhole ? idsOf(value) : watched(value));
    if (isWhole) {
      findings.warn({
        message: `This replace_triggered_by now follows only the id of ${type}.${name}, which stays in Terraform.`,
        hint: 'An update in place there no longer causes a replacement. Add the attributes that matter to "triggers".',
        location: item.location,
      });
    }
  }

  return {
    preventsDestroy: wordOf(protection) === 'true',
    createsBeforeDestroy: wordOf(early) === 'true' ? early?.location : undefined,
    replacedBy,
    extraTriggers,
    ignores: (argument, key) =>
      ignores(argument, key) || (argument === 'lifecycle_commands' && paths.some(([name]) => name === argument)),
    ignoredKeys: (argument, all) =>
      ignores(argument)
        ? [...(all ?? refuse(`it ignores changes to ${argument}, whose keys are computed`, ignored?.location))]
        : paths.flatMap(([name, key]) => (name === argument && key !== undefined ? [key] : [])),
  };
}

/** Its other attributes also change when Terraform merely refreshes it, which must replace nothing. */
function idsOf(resource: Cel): Cel {
  if (resource.type.kind === 'handle') return itemAt(resource, 'id');
  const variables = [['key', ANY] as const, ['item', itemType(resource.type)] as const];
  return loop(resource, 'transformList', variables, (_key, item) => [itemAt(item, 'id')], listType);
}

/** An instance has a new id when it is replaced, and another environment when it is updated. */
function watched(value: Cel): Cel {
  return value.type.kind === 'handle' ? list([itemAt(value, 'id'), field(value, 'environment')]) : asData(value);
}
