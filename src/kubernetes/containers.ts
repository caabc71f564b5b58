// Deleting a Namespace or a CRD deletes everything in it, so neither may go while such an object is still declared.
import type { DesiredInputs } from '../model/desired.ts';
import type { Diagnostic } from '../model/diagnostic.ts';
import type { InstanceRecord, Settings } from '../model/record.ts';
import type { Dict } from '../model/util/dict.ts';
import { listSome, shellQuote } from '../model/util/text.ts';
import { textAt } from './json.ts';
import { mayHaveObject } from './objects/delete.ts';
import { CRD, contains, identityOf } from './objects/identity.ts';
import { parseManifest } from './objects/manifest.ts';

/** An instance that stays: as the spec has it, or else as its record does. */
export interface Staying {
  readonly address: string;
  readonly inputs: DesiredInputs;
  readonly settings: Settings;
  readonly record: InstanceRecord | undefined;
}

/** The error for deleting the object on `record`, if that would take any of these along. */
export function containerError(
  address: string,
  record: InstanceRecord,
  staying: () => Staying[],
): Diagnostic | undefined {
  const container = identityOf(record.inputs.environment);
  if (container.type !== 'Namespace' && container.type !== CRD) return undefined;
  if (!mayHaveObject(container, record.outputs)) return undefined;
  const neighbours = staying().filter((each) => isSameCluster(record, each));
  // Another instance takes the container over, so the delete will spare it.
  if (neighbours.some((each) => environmentOf(each).OBJECT === container.label)) return undefined;
  const kind = container.type === CRD ? textAt(parseManifest(record.inputs.files), 'spec', 'names', 'kind') : undefined;
  const inside = neighbours.filter((each) => {
    const identity = identityOf(environmentOf(each));
    return contains(
      container,
      kind,
      each.record?.outputs.scope === 'Cluster' ? { ...identity, namespace: undefined } : identity,
    );
  });
  if (inside.length === 0) return undefined;
  return {
    message: `Deleting ${address} would also delete objects that are still declared: ${listSome(inside.map((each) => each.address).sort())}.`,
    hint: `Put its document back, or remove those too. To keep it and stop managing it, run "shellform state rm ${shellQuote(address)}".`,
    address,
  };
}

function environmentOf({ inputs }: Pick<Staying, 'inputs'>): Dict<unknown> {
  return typeof inputs.environment === 'object' ? inputs.environment : {};
}

/** By the server's URL if both have been applied, and otherwise by how kubectl is told to get there. */
function isSameCluster(container: InstanceRecord, other: Staying): boolean {
  if (container.settings.connection?.host !== other.settings.connection?.host) return false;
  const [here, there] = [container.outputs.server, other.record?.outputs.server];
  if (here && there) return here === there;
  return ['CONTEXT', 'KUBECONFIG'].every(
    (name) => (environmentOf(container)[name] ?? null) === (environmentOf(other)[name] ?? null),
  );
}
