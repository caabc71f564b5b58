import { needsHostKeyCheck } from '../../decide/connections.ts';
import type { MarkedResult } from '../../decide/facts.ts';
import { keyOf } from '../../model/address.ts';
import type { Connection, Result } from '../../model/record.ts';
import { jsonToText } from '../../model/value.ts';
import { resolvePath } from '../../platform/machine.ts';
import { repeatsAnyOf } from '../../redaction/registry.ts';
import { folderExists } from '../../script/missing-folders.ts';
import type { Job } from '../../script/runner.ts';
import type { Run } from '../run.ts';
import { assetsFor } from './assets.ts';
import type { ScriptCall } from './calls.ts';

/** The parts of a job that are the same for every attempt. `newerConnection` is a fallback for the recorded one. */
export function jobFor(
  call: ScriptCall,
  { machine, configuration }: Run,
  newerConnection?: Connection,
): Omit<Job, 'token' | 'secrets' | 'concealResult' | 'log'> {
  const { address, action, id, script, inputs, settings, previous } = call;
  const { connection, timeout_ms: timeouts } = settings;
  const absolute = (path: string): string => resolvePath(machine, configuration.root, path);
  // A folder that is gone may have been renamed in the spec. No other stands in for it: a delete there could do harm.
  const folder = (recorded: string, inSpec = recorded): string =>
    absolute(inSpec === recorded || folderExists(absolute(recorded), machine.exists) ? recorded : inSpec);
  const inSpec = call.desired?.settings;
  const specDir = folder(settings.dir ?? '.', inSpec?.dir);
  const named = settings.working_directory;
  const localFolder = (): string =>
    named === undefined ? specDir : folder(named, inSpec?.connection ? undefined : inSpec?.working_directory);
  const withAbsoluteKey = (each: Connection | undefined): Connection | undefined =>
    each?.identity_file ? { ...each, identity_file: absolute(each.identity_file) } : each;
  const servesAsUpdate = action === 'update' && call.desired?.scripts.update === undefined;
  return {
    action,
    address,
    id,
    key: keyOf(address),
    script,
    interpreter: settings.interpreter,
    specDir,
    workingDirectory: connection ? named : localFolder(),
    environment: inputs.environment ?? {},
    files: inputs.files ?? {},
    assets: assetsFor(call, configuration),
    helpers: settings.helpers,
    // Where both kinds use a name, an update gets the one that can have changed.
    triggers:
      action === 'update'
        ? { ...inputs.triggers, ...inputs.update_triggers }
        : { ...inputs.update_triggers, ...inputs.triggers },
    previous: previous && { environment: previous.environment ?? {}, files: previous.files ?? {} },
    outputs: call.outputs,
    capture: settings.capture,
    timeoutMs: timeouts?.[action] ?? (servesAsUpdate ? timeouts?.create : undefined),
    connection: withAbsoluteKey(connection),
    recordedConnection: needsHostKeyCheck(connection, call.recordedConnection)
      ? withAbsoluteKey(call.recordedConnection)
      : undefined,
    newerConnection: withAbsoluteKey(newerConnection),
  };
}

/** Marks the outputs that repeat a secret. The marks are recorded, so later runs hide them without knowing it. */
export function markResult(result: Result, hidden: readonly string[]): MarkedResult {
  if (hidden.length === 0) return { ...result, marks: [] };
  const texts = Object.entries(result.outputs).map(([key, value]) => ({ key, text: jsonToText(value) }));
  const longest = texts.reduce((most, { text }) => Math.max(most, text.length), result.text.length);
  const repeats = repeatsAnyOf(hidden, longest);
  const outputs = texts.filter(({ text }) => repeats(text)).map(({ key }) => `outputs.${key}`);
  return { ...result, marks: outputs.length > 0 || repeats(result.text) ? [...outputs, 'text'] : [] };
}
