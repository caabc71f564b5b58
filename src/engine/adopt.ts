import { randomUUID } from 'node:crypto';
import { graphFacts } from '../decide/graph/triggers.ts';
import { isKnown } from '../decide/inputs.ts';
import { newRecord, withResult } from '../decide/records.ts';
import type { BlockKind } from '../model/address.ts';
import type { Desired } from '../model/desired.ts';
import { type Diagnostic, UserError, withoutRepeats } from '../model/diagnostic.ts';
import type { InstanceRecord, State } from '../model/record.ts';
import type { JsonObject } from '../model/util/json.ts';
import { UNKNOWN, type Value } from '../model/value.ts';
import type { Variables } from '../platform/machine.ts';
import { acceptVar } from '../spec/evaluate/var-value.ts';
import { resolveRootVars } from '../spec/load/root-vars.ts';
import { loadConfiguration } from './configuration/configuration.ts';
import { Environment } from './configuration/environment.ts';
import { newId } from './execution/calls.ts';
import { markResult } from './execution/job.ts';
import { outputsToRecord } from './plan/outputs.ts';
import { walkSelection } from './walk/traversal.ts';
import { dataValue, pendingValue, recordedValue } from './walk/values.ts';
import type { InstanceNode, InstanceVisitor, Visited } from './walk/visitor.ts';
import { Walk } from './walk/walk.ts';

/** An object, or the result of a data source, as another tool has it on record. */
export interface Existing {
  readonly outputs: JsonObject;
  readonly text?: string;
  readonly id?: string;
  readonly tainted?: boolean;
}

export interface Adoption {
  readonly specFile: string;
  /** Values beyond the defaults. */
  readonly vars: ReadonlyMap<string, Value>;
  readonly environment: Variables;
  existing(address: string, kind: BlockKind): Existing | undefined;
}

/** The state that an apply of the spec would have left, had it made the existing objects. Runs no script. */
export async function adoptAll(adoption: Adoption): Promise<{ state: State; problems: Diagnostic[] }> {
  const { specFile, vars, environment, existing } = adoption;
  const loaded = loadConfiguration(specFile, new Environment(environment));
  const declared = loaded.spec.root.vars;
  const { values } = resolveRootVars(declared, { environment, files: [], flags: [] });
  for (const [name, value] of vars) {
    const declaration = declared.get(name);
    if (declaration) values.set(name, acceptVar(declaration, value, declaration.location));
  }
  const resources = new Map<string, InstanceRecord>();
  const problems: Diagnostic[] = [];

  const visit = (node: InstanceNode): Visited => {
    const found = existing(node.address, node.block.kind);
    const desired = node.evaluate();
    if (!found) return { value: pendingValue(UNKNOWN, desired.environment) };
    const result = markResult({ text: found.text ?? '', outputs: found.outputs }, desired.sensitiveTexts);
    if (node.block.kind === 'data') return { value: dataValue(result, desired) };
    const { links } = graphFacts(node, undefined, { current: new Map() });
    const made = withResult(newRecord(found.id ?? newId(), known(desired), links), result);
    const record: InstanceRecord = found.tainted
      ? { ...made, status: 'tainted', cause: 'it was tainted when it was adopted' }
      : made;
    resources.set(node.address, record);
    return { value: recordedValue(record, desired) };
  };

  const visitor: InstanceVisitor = { visit, failed: (_, diagnostics) => problems.push(...diagnostics) };
  const walk = new Walk({ ...loaded, vars: values }, visitor, { conceal() {} });
  const outputs = outputsToRecord((await walkSelection(walk)).values, {});
  return { state: { lineage: randomUUID(), serial: 1, resources, outputs }, problems: withoutRepeats(problems) };
}

function known(desired: Desired): Desired {
  if (isKnown(desired)) return desired;
  throw new UserError({
    message: `${desired.address} cannot be adopted: it takes values from something that is not on record, or from a var with no value.`,
    address: desired.address,
    location: desired.location,
  });
}
