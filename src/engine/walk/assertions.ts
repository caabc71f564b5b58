// The assertions at the top of a spec or a module. Those of a resource are checked when it is evaluated.
import type { Records } from '../../decide/graph/record-graph.ts';
import { isCovered, isTargeted, type Selection } from '../../decide/graph/targeting.ts';
import type { Desired } from '../../model/desired.ts';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { UNKNOWN, type Value } from '../../model/value.ts';
import { type Assertion, type ModuleCall, type ModuleDeclaration, modulesIn } from '../../spec/declarations.ts';
import { checkAssertion } from '../../spec/evaluate/assertion.ts';
import type { Run } from '../run.ts';
import type { Frame } from './frame.ts';
import { diagnosticsAt } from './lookup.ts';
import { RecordedView } from './recorded-view.ts';
import { NOTHING } from './upstream.ts';
import type { Walk } from './walk.ts';

/** An id names one assertion of a module instance, or all those under a module call whose keys are unknown. */
export interface AssertionFindings {
  readonly held: Set<string>;
  /** Known only during the apply. */
  readonly open: Set<string>;
  /** These use something that failed, or that the run does not take in. To wait for it would be to apply it. */
  readonly leftOut: Set<string>;
}

/** Checks each assertion as soon as the walk has all that it needs. */
export async function walkAssertions(
  walk: Walk,
  onFailure: (errors: readonly Diagnostic[]) => void,
  skips: (id: string) => boolean = () => false,
): Promise<AssertionFindings> {
  const found: AssertionFindings = { held: new Set(), open: new Set(), leftOut: new Set() };
  const { excludes } = walk.selection;

  const check = async (frame: Frame, assertion: Assertion, id: string): Promise<void> => {
    if (skips(id)) return;
    const owner = frame.prefix.slice(0, -1);
    const upstream = await walk.gather(frame, assertion.needs);
    try {
      const result = checkAssertion(assertion, walk.scope(frame, upstream), owner);
      (result === 'holds' ? found.held : upstream.blocked ? found.leftOut : found.open).add(id);
    } catch (error) {
      onFailure(diagnosticsAt(walk.root.module, owner, error));
    }
  };

  const enter = async (frame: Frame, call: ModuleCall): Promise<void> => {
    const id = `${frame.prefix}module.${call.name}`;
    if (skips(id) || !hasAssertions(call.module)) return;
    const { instances, effect, upstream } = await walk.expansion(frame, call);
    const isPartlyTargeted = !isTargeted(walk.selection, id);
    if (!instances) (effect.blocked || isPartlyTargeted ? found.leftOut : found.open).add(id);
    else if (upstream.blocked) found.leftOut.add(id);
    await walk.inModule(frame, call, (child) => visit(child).then(() => NOTHING));
  };

  const visit = async (frame: Frame): Promise<unknown> => {
    const { module, prefix } = frame;
    if (prefix && isCovered(excludes, prefix.slice(0, -1))) return undefined;
    return Promise.all([
      ...module.assertions.map((assertion, index) => check(frame, assertion, `${prefix}assert ${index}`)),
      ...Array.from(module.modules.values(), (call) => enter(frame, call)),
    ]);
  };

  await visit(walk.root);
  return found;
}

function hasAssertions(root: ModuleDeclaration): boolean {
  return modulesIn(root).some(({ assertions }) => assertions.length > 0);
}

/** For a run with `--target` or `--exclude`: checks what it left out against the records, and reads data sources. */
export async function checkLeftOut(
  run: Run,
  records: Records,
  { excludes }: Selection,
  { held, leftOut }: AssertionFindings,
  readData: (desired: Desired) => Promise<Value>,
): Promise<Diagnostic[]> {
  if (leftOut.size === 0) return [];
  const isExcluded = (address: string): boolean => isCovered(excludes, address);
  const view = new RecordedView(run, records, async (desired) =>
    isExcluded(desired.address) ? UNKNOWN : readData(desired),
  );
  const errors: Diagnostic[] = [];
  await walkAssertions(
    view.walk,
    (failures) => errors.push(...failures.filter(({ address }) => !address || !isExcluded(address))),
    (id) => held.has(id),
  );
  return [...errors, ...view.problems];
}
