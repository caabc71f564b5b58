import { resolve } from 'node:path';
import type { MarkedResult } from '../../decide/facts.ts';
import { keyOf } from '../../model/address.ts';
import type { Desired } from '../../model/desired.ts';
import type { JsonObject } from '../../model/json.ts';
import type { Inputs, Result, ScriptName, Settings } from '../../model/record.ts';
import { jsonToText } from '../../model/value.ts';
import { repeatsAnyOf } from '../../redaction/registry.ts';
import { folderExists } from '../../script/missing-folders.ts';
import type { Job } from '../../script/runner.ts';
import { localPath } from './local-path.ts';

/** A script to run, in the terms of the record. */
export interface Call {
  readonly address: string;
  readonly action: ScriptName;
  readonly script: string;
  readonly id: string;
  readonly inputs: Inputs;
  readonly settings: Settings;
  /** Undefined for a first create. */
  readonly outputs: JsonObject | undefined;
  /** For an update. */
  readonly previous?: Inputs;
  /** The instance in the spec, if it is there. */
  readonly desired: Desired | undefined;
  /** The script comes from the state, so editing the spec does not change it. */
  readonly isRecorded?: boolean;
  /** Sensitive texts that it is given. An output that repeats one is sensitive too. */
  readonly hidden: readonly string[];
}

type Placement = Omit<Job, 'token' | 'secrets' | 'concealResult' | 'log'>;

export function placeCall(call: Call, root: string): Placement {
  const { address, action, id, script, inputs, settings, previous } = call;
  const { connection, timeout_ms: timeouts } = settings;
  const specDir = firstExisting(root, [settings.dir, call.desired?.settings.dir]);
  const servesAsUpdate = action === 'update' && call.desired?.scripts.update === undefined;
  return {
    action,
    address,
    id,
    key: keyOf(address),
    script,
    interpreter: settings.interpreter,
    specDir,
    workingDirectory: connection ? settings.working_directory : workingDirectory(call, root, specDir),
    environment: inputs.environment ?? {},
    files: inputs.files ?? {},
    // Where both kinds use a name, an update gets the one that can have changed.
    triggers:
      action === 'update'
        ? { ...inputs.triggers, ...inputs.update_triggers }
        : { ...inputs.update_triggers, ...inputs.triggers },
    previous: previous && { environment: previous.environment ?? {}, files: previous.files ?? {} },
    outputs: call.outputs,
    capture: settings.capture,
    timeoutMs: timeouts?.[action] ?? (servesAsUpdate ? timeouts?.create : undefined),
    connection: connection?.identity_file
      ? { ...connection, identity_file: localPath(root, connection.identity_file) }
      : connection,
  };
}

/** A folder that the user named is never swapped for a default: a delete in the wrong place could do harm. */
function workingDirectory({ settings, desired }: Call, root: string, specDir: string): string {
  if (settings.working_directory === undefined) return specDir;
  const renamed = desired?.settings.connection ? undefined : desired?.settings.working_directory;
  return firstExisting(root, [settings.working_directory, renamed ?? settings.working_directory]);
}

/** The last one if none exists. */
function firstExisting(root: string, paths: readonly (string | undefined)[]): string {
  if (paths[0] === undefined) return root;
  const candidates = paths.flatMap((path) => (path === undefined ? [] : localPath(root, path)));
  return candidates.find((path) => folderExists(path)) ?? resolve(root, candidates.at(-1) ?? '.');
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
