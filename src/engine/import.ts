import { dependencyNames } from '../decide/graph/dependencies.ts';
import { revisionsOf } from '../decide/graph/record-graph.ts';
import { graphFacts } from '../decide/graph/triggers.ts';
import { asImported, importCandidate } from '../decide/import.ts';
import { isKnown } from '../decide/inputs.ts';
import { asReady, withBaseline, withResult } from '../decide/records.ts';
import { parseAddress, withKey } from '../model/address.ts';
import type { Desired } from '../model/desired.ts';
import { UserError } from '../model/diagnostic.ts';
import type { InstanceRecord } from '../model/record.ts';
import type { JsonObject } from '../model/util/json.ts';
import { sortNaturally } from '../model/util/natural-order.ts';
import { didYouMean } from '../model/util/suggest.ts';
import { listSome, shellQuote } from '../model/util/text.ts';
import { newId, recordedCall } from './execution/calls.ts';
import { recoverRecords } from './execution/crash-recovery.ts';
import { startExecution } from './execution/execution.ts';
import { markResult } from './execution/job.ts';
import type { Run } from './run.ts';
import { levelsOf } from './walk/levels.ts';
import { declaredAddresses } from './walk/lookup.ts';
import { RecordedView } from './walk/recorded-view.ts';
import { locate } from './walk/traversal.ts';
import type { InstanceNode } from './walk/visitor.ts';

export type ImportAnswer = 'present' | 'stale' | 'unread';

/** Puts an existing object on record, or clears the mark of a failed or tainted one. Gives what `read` said. */
export async function importInstance(run: Run, address: string, outputs: JsonObject): Promise<ImportAnswer> {
  const records = recoverRecords(run);
  const { reader, dataSources } = startExecution(run, records);
  const earlier = records.get(address);
  if (earlier && earlier.status !== 'failed' && earlier.status !== 'tainted') {
    const hint = `To import it afresh, first run "shellform state rm ${shellQuote(address)}".`;
    throw new UserError({ message: `${address} is already on record.`, hint });
  }
  const view = new RecordedView(run, records, dataSources.valueFor);
  const node = await findNode(view, address);
  const desired = node.evaluate(earlier?.status === 'tainted' ? 'lenient' : undefined);
  // A tainted object was made from the recorded inputs, whatever the spec says now.
  const base = earlier?.status === 'tainted' ? earlier : fromSpec(node, desired, records);
  const given = { text: base.text, outputs };
  const candidate = asReady(withResult(base, markResult(given, desired.sensitiveTexts)));
  const call = recordedCall('read', address, candidate, desired);
  const reading = call && (await reader.read(call));
  if (reading?.answer === 'gone') {
    throw new UserError({
      message: `There is nothing to import: the read script of ${address} says that it is gone.`,
      hint: 'Check its inputs. If read needs an id, give it as KEY=value, and it arrives as $SHELLFORM_OUT_KEY.',
      location: desired.location,
    });
  }
  const isBaseline = reading?.answer === 'present' && call?.script === candidate.scripts.read;
  const record = isBaseline
    ? withBaseline(candidate, reading.result)
    : { ...withResult(candidate, reading?.result), baseline: undefined };
  await run.state.commit([{ put: address, record: asImported(record, desired, run.machine.now()) }]);
  return reading?.answer ?? 'unread';
}

async function findNode(view: RecordedView, address: string): Promise<InstanceNode> {
  const parsed = parseAddress(address);
  const found = parsed.block?.kind === 'resource' ? await locate(view.walk, parsed) : undefined;
  if (view.problems.length > 0) throw new UserError(view.problems);
  if (found?.inSpec) return found.node;
  if (!found) {
    const hint =
      didYouMean(address, declaredAddresses(view.walk.root.module)) ??
      'Declare it first: the spec says how to read it.';
    throw new UserError({ message: `The spec has no resource ${address}.`, hint });
  }
  const level = levelsOf(address).find(({ address: each, key }) => !view.walk.instances.get(each)?.has(key));
  const instances = level && view.walk.instances.get(level.address);
  if (!level || !instances) throw notKnown(address);
  const others = Array.from(instances.keys(), (key) => withKey(level.address, key));
  const hint =
    others.length > 0 ? `It has ${listSome(sortNaturally(others))}.` : `${level.address} has no instance at all.`;
  throw new UserError({ message: `The spec has no instance ${address}.`, hint, location: found.node.block.location });
}

function fromSpec(node: InstanceNode, desired: Desired, records: ReadonlyMap<string, InstanceRecord>): InstanceRecord {
  if (!isKnown(desired)) throw notKnown(node.address);
  const { links } = graphFacts(node, undefined, { current: revisionsOf(records) });
  const onRecord = new Set([...records.keys()].flatMap(dependencyNames));
  const dependencies = links.dependencies.filter((block) => onRecord.has(block));
  const id = records.get(node.address)?.id ?? newId();
  return importCandidate(id, desired, { ...links, dependencies });
}

function notKnown(address: string): UserError {
  return new UserError({
    message: `${address} cannot be imported yet: it takes values from something that is not on record.`,
    hint: 'Import or apply that first. Or give this one "import: true", and one apply does both.',
  });
}
