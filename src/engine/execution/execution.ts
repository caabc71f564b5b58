import type { MarkedResult } from '../../decide/facts.ts';
import type { Records } from '../../decide/graph/record-graph.ts';
import { parseAddress } from '../../model/address.ts';
import type { NativeJob } from '../../script/native.ts';
import type { Run } from '../run.ts';
import { DataSources } from './data-sources.ts';
import { ScriptExecutor } from './executor.ts';
import { ConcurrencyLimiter } from './limiter.ts';
import { NewerConnections } from './newer-connections.ts';
import { ObjectReader, type Readings } from './object-reader.ts';
import { Preflight } from './preflight.ts';
import type { ResultSource } from './secrets.ts';

/** What `read` scripts and data sources have said. Planning again from these runs none of them. */
export interface Answers {
  readonly readings: Readings;
  readonly data: Map<string, MarkedResult>;
}

export interface Execution {
  readonly limiter: ConcurrencyLimiter;
  readonly executor: ScriptExecutor;
  readonly reader: ObjectReader;
  readonly dataSources: DataSources;
  readonly preflight: Preflight;
}

/** Builds the objects that run scripts in one phase of a run. Once `stop` is aborted, the limiter gives out no slot. */
export function startExecution(
  run: Run,
  records: Records,
  { readings, data }: Answers = { readings: new Map(), data: new Map() },
  stop = run.signal,
): Execution {
  const limiter = new ConcurrencyLimiter(run.parallelism, stop);
  const resultOf: ResultSource = async (address) =>
    parseAddress(address).block?.kind === 'data' ? dataSources.resultForSecret(address) : records.get(address);
  const executor = new ScriptExecutor(lendingSlots(run, limiter), resultOf, new NewerConnections(run, records));
  const dataSources = new DataSources(run, records, limiter, executor, data);
  const reader = new ObjectReader(limiter, executor, readings);
  return { limiter, executor, reader, dataSources, preflight: new Preflight(run, limiter, executor) };
}

/** A native script says when it only waits. What it waits for may need its slot. */
function lendingSlots(run: Run, limiter: ConcurrencyLimiter): Run {
  if (!run.configuration.native) return run;
  const idling: Pick<NativeJob, 'whileIdle'> = { whileIdle: (wait) => limiter.lendSlot(wait) };
  return { ...run, runner: { ...run.runner, run: (job) => run.runner.run({ ...job, ...idling }) } };
}
