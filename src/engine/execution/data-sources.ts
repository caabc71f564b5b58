import { judgeExit } from '../../decide/conclude.ts';
import type { MarkedResult } from '../../decide/facts.ts';
import type { Records } from '../../decide/graph/record-graph.ts';
import { isKnown } from '../../decide/inputs.ts';
import { parseAddress } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import { UserError } from '../../model/diagnostic.ts';
import { remember } from '../../model/util/maps.ts';
import { sensitiveTexts, UNKNOWN, type Value } from '../../model/value.ts';
import type { Run } from '../run.ts';
import { RecordedView } from '../walk/recorded-view.ts';
import { locate } from '../walk/traversal.ts';
import { dataValue, hiddenInResult, outputsValue } from '../walk/values.ts';
import { specCall } from './calls.ts';
import { type ScriptExecutor, scriptError } from './executor.ts';
import type { ConcurrencyLimiter } from './limiter.ts';

/** Reads data sources, for expressions and for secrets. */
export class DataSources {
  readonly #run: Run;
  readonly #limiter: ConcurrencyLimiter;
  readonly #executor: ScriptExecutor;
  readonly #results: Map<string, MarkedResult>;
  readonly #forSecrets = new Map<string, Promise<MarkedResult>>();
  /** Evaluates the data sources that a secret needs before the walk has reached them. */
  readonly #view: RecordedView;

  /** No script runs for a result that is in `results`, as those of the plan are. New ones are added. */
  constructor(
    run: Run,
    records: Records,
    limiter: ConcurrencyLimiter,
    executor: ScriptExecutor,
    results: Map<string, MarkedResult>,
  ) {
    this.#run = run;
    this.#limiter = limiter;
    this.#executor = executor;
    this.#results = results;
    this.#view = new RecordedView(run, records, async (desired) =>
      dataValue(await this.#readForSecret(desired), desired),
    );
  }

  /** What expressions see of a data source. */
  readonly valueFor = async (desired: Desired): Promise<Value> => {
    const { address, settings } = desired;
    const result = this.#results.get(address) ?? (await this.#limiter.run(settings.mutex, () => this.#read(desired)));
    this.#results.set(address, result);
    const marked = result.marks.length > 0 ? outputsValue(result, { sensitive: undefined, paths: result.marks }) : null;
    for (const text of [...hiddenInResult(result, settings.sensitive), ...sensitiveTexts(marked)]) {
      this.#run.observer.conceal(text);
    }
    return dataValue(result, desired);
  };

  /** A delete needs its secret before the walk starts, perhaps from a module instance that has left the spec. */
  async resultForSecret(address: string): Promise<MarkedResult | undefined> {
    if (this.#results.has(address)) return this.#results.get(address);
    const found = await locate(this.#view.walk, parseAddress(address));
    if (found?.node.upstream.blocked) throw new UserError(this.#view.problems);
    const desired = found?.node.evaluate();
    return desired && isKnown(desired) ? this.#readForSecret(desired) : undefined;
  }

  /** It takes no slot, because the script that waits for the secret may hold the only one. */
  #readForSecret(desired: Desired): Promise<MarkedResult> {
    return remember(this.#forSecrets, desired.address, () => this.#read(desired));
  }

  async #read(desired: Desired): Promise<MarkedResult> {
    const { shellform, terraform } = desired;
    if (shellform && shellform !== UNKNOWN) {
      const { readShellformOutputs } = await import('./other-outputs.ts');
      return readShellformOutputs(this.#run, desired, shellform, this.#executor);
    }
    if (terraform && terraform !== UNKNOWN) {
      const { readTerraformOutputs } = await import('./other-outputs.ts');
      return readTerraformOutputs(this.#run, desired, terraform, this.#executor);
    }
    const call = specCall('read', desired.scripts.read ?? '', desired);
    const attempt = await this.#executor.query(call, (code, { flaw }) => judgeExit('read', code, flaw));
    if (attempt.failure !== undefined) throw scriptError(attempt);
    return attempt.result ?? { text: '', outputs: {}, marks: [] };
  }
}
