import { sortedMap } from '../../expr/maps.ts';
import type { Desired, DesiredInputs } from '../../model/desired.ts';
import { type Diagnostic, diagnosticsOf, UserError } from '../../model/diagnostic.ts';
import type { FileAccess } from '../../model/files.ts';
import type { JsonObject } from '../../model/json.ts';
import type { InputKind, Settings } from '../../model/record.ts';
import {
  holdsSensitive,
  holdsUnknown,
  isList,
  isMap,
  sensitiveTexts,
  toJson,
  UNKNOWN,
  type Unknown,
} from '../../model/value.ts';
import type { BlockDeclaration } from '../declarations.ts';
import { type FieldValue, given } from '../fields/field-value.ts';
import {
  checkDistinct,
  hashWatched,
  inputText,
  type NamedFields,
  readTriggers,
  readVariables,
} from '../fields/inputs.ts';
import {
  afterLastNull,
  type Layers,
  readConnection,
  readGoneOn,
  readHost,
  readInterpreter,
  readRetry,
  readSecrets,
  readTimeout,
  readWorkingDirectory,
} from '../fields/settings.ts';

export interface Surroundings {
  readonly address: string;
  readonly dir: string;
  /** Absent when a spec is only being checked. */
  readonly files?: FileAccess;
  /** Unknown stands for "not evaluated", so it is no error even in a field that steers the plan. */
  readonly unknownsWait: boolean;
  /** Collects what is wrong. A field that is wrong counts as unknown. */
  readonly problems: Diagnostic[];
}

/** Works out what a block's evaluated fields ask for. Of fields with one name, the later has precedence. */
export function interpret(block: BlockDeclaration, fields: readonly FieldValue[], around: Surroundings): Desired {
  return new Interpreter(block, fields, around).desired();
}

const IGNORABLE = /^(?:scripts|outputs|(?:environment|files|triggers|outputs)\..+)$/s;
const NO_LAYERS: Layers = [];
const NO_FIELDS: NamedFields = new Map();

class Interpreter {
  readonly #block: BlockDeclaration;
  readonly #around: Surroundings;
  readonly #layers = new Map<string, Layers>();
  readonly #inputs: { -readonly [kind in InputKind]?: DesiredInputs[kind] } = {};
  readonly #settings: { -readonly [name in keyof Settings]: Settings[name] } = {};
  readonly #unknownSettings: (keyof Settings)[] = [];
  readonly #sensitivePaths: string[] = [];
  readonly #sensitiveTexts: string[] = [];

  constructor(block: BlockDeclaration, fields: readonly FieldValue[], around: Surroundings) {
    this.#block = block;
    this.#around = around;
    for (const field of fields) {
      this.#layers.set(field.name, [...this.#all(field.name), field]);
      for (const text of sensitiveTexts(field.value)) this.#sensitiveTexts.push(text);
    }
  }

  desired(): Desired {
    const environment = this.#readInputs();
    const host = this.#readSettings();
    const protects = this.#readFlag('prevent_destroy');
    this.#readFlag('delete_last');
    const imported = this.#readImport();
    this.#readSensitive();
    const mayRepeat = this.#readFlag('idempotent');
    if (!mayRepeat) this.#attempt(() => checkUpdatable(this.#block, this.#top('update_triggers')));
    return {
      address: this.#around.address,
      location: this.#block.location,
      scripts: this.#block.scripts,
      inputs: this.#inputs,
      environment:
        environment === UNKNOWN ? UNKNOWN : sortedMap(Array.from(environment, ([name, { value }]) => [name, value])),
      sensitivePaths: this.#sensitivePaths.sort(),
      sensitiveTexts: [...new Set(this.#sensitiveTexts)],
      settings: this.#settings,
      unknownSettings: this.#unknownSettings,
      host,
      liftsProtection: protects === false,
      always: this.#steer('always', (field) => field.boolean()) === true,
      replaceOn: this.#steerList('replace_on', (item) => item.choice(['scripts', 'drift'])),
      ignoreChanges: this.#steerList('ignore_changes', readIgnored),
      import: imported,
    };
  }

  #all(name: string): Layers {
    return this.#layers.get(name) ?? NO_LAYERS;
  }

  #top(name: string): FieldValue | undefined {
    return given(this.#all(name).at(-1));
  }

  #attempt<T>(read: () => T): T | Unknown {
    try {
      return read();
    } catch (error) {
      this.#around.problems.push(...diagnosticsOf(error));
      return UNKNOWN;
    }
  }

  /** Gives the environment. */
  #readInputs(): NamedFields {
    const read = (kind: string): NamedFields =>
      this.#layers.has(kind) ? this.#attempt(() => readVariables(kind, this.#all(kind))) : NO_FIELDS;
    const environment = read('environment');
    const files = read('files');
    const secrets = read('secrets');
    this.#attempt(() => checkDistinct([environment, files, secrets]));
    this.#putInputs('environment', environment);
    this.#putInputs('files', files);
    if (secrets === UNKNOWN) this.#unknownSettings.push('secrets');
    else this.#put('secrets', [...secrets.values()], () => readSecrets(secrets));
    for (const kind of ['triggers', 'update_triggers'] as const) {
      const field = this.#top(kind);
      if (field) this.#putInputs(kind, readTriggers(field));
    }
    this.#readWatch();
    return environment;
  }

  #putInputs(kind: InputKind, fields: NamedFields): void {
    if (fields === UNKNOWN) this.#inputs[kind] = UNKNOWN;
    if (fields === UNKNOWN || fields.size === 0) return;
    const entries = Array.from(fields, ([name, field]) => {
      const text = this.#attempt(() => inputText(field, kind !== 'files'));
      if (holdsSensitive(field.value)) {
        this.#sensitivePaths.push(`${kind}.${name}`);
        if (typeof text === 'string') this.#sensitiveTexts.push(text);
      }
      return [name, text];
    });
    this.#inputs[kind] = Object.fromEntries(entries);
  }

  #readWatch(): void {
    const watch = this.#top('watch');
    const { files } = this.#around;
    if (!watch || !files) return;
    const hashes = this.#attempt(() => hashWatched(watch, this.#block.generates, files));
    if (hashes === UNKNOWN) this.#inputs.watch = UNKNOWN;
    else if (hashes.length > 0) this.#inputs.watch = Object.fromEntries(hashes);
  }

  /** Sets a setting that is read from `sources`, or notes that it is unknown. */
  #put<Name extends keyof Settings>(name: Name, sources: Layers, read: (top: FieldValue) => Settings[Name]): void {
    const top = sources.at(-1);
    if (!top) return;
    const setting = sources.some((field) => holdsUnknown(field.value)) ? UNKNOWN : this.#attempt(() => read(top));
    if (setting === undefined) return;
    if (setting === UNKNOWN) this.#unknownSettings.push(name);
    else this.#settings[name] = setting;
    if (sources.some((field) => holdsSensitive(field.value))) this.#sensitivePaths.push(`settings.${name}`);
  }

  /** Gives the host. */
  #readSettings(): Desired['host'] {
    const merged = (name: string): Layers => afterLastNull(this.#all(name));
    const last = (name: string): Layers => {
      const field = this.#top(name);
      return field ? [field] : NO_LAYERS;
    };
    if (this.#around.dir !== '.') this.#settings.dir = this.#around.dir;
    this.#put('interpreter', last('interpreter'), readInterpreter);
    this.#put('capture', last('capture'), (field) => field.choice(['text', 'stdout']));
    this.#put('gone_on', last('gone_on'), readGoneOn);
    this.#put('mutex', last('mutex'), (field) => field.filledText());
    this.#put('timeout_ms', merged('timeout'), () => readTimeout(merged('timeout')));
    this.#put('retry', merged('retry'), (top) => readRetry(merged('retry'), top));

    const connection = merged('connection');
    const top = connection.at(-1);
    const host = top && this.#attempt(() => readHost(connection, top));
    if (host === UNKNOWN) this.#unknownSettings.push('connection');
    else if (host) this.#put('connection', connection, () => readConnection(connection, host));
    // An unknown connection may turn out to be null, and the two read a path differently.
    if (top?.plain === UNKNOWN && this.#top('working_directory')) this.#unknownSettings.push('working_directory');
    else this.#put('working_directory', last('working_directory'), (field) => readWorkingDirectory(field, !top));
    return host;
  }

  /** Reads a field that decides what the plan does, and so cannot wait for the apply. */
  #steer<T>(name: string, read: (field: FieldValue) => T): T | Unknown | undefined {
    const field = this.#top(name);
    if (!field) return undefined;
    return this.#attempt(() => {
      if (!holdsUnknown(field.value)) return read(field);
      if (this.#around.unknownsWait) return UNKNOWN;
      return field.fail('must be known when planning', 'Base it on vars, or on something with no pending change.');
    });
  }

  #steerList<T>(name: string, read: (item: FieldValue) => T): T[] {
    const list = this.#steer(name, (field) => field.items().map(read));
    return list === UNKNOWN ? [] : (list ?? []);
  }

  #readFlag(name: 'idempotent' | 'prevent_destroy' | 'delete_last'): boolean | Unknown | undefined {
    const flag = this.#steer(name, (field) => field.boolean());
    if (flag === UNKNOWN) this.#unknownSettings.push(name);
    else if (flag) this.#settings[name] = true;
    return flag;
  }

  #readSensitive(): void {
    const hidden = this.#steer('sensitive', (field) =>
      isList(field.plain) ? field.items().map((item) => item.text()) : field.boolean() || [],
    );
    if (hidden === UNKNOWN) this.#unknownSettings.push('sensitive');
    else if (hidden === true) this.#settings.sensitive = true;
    else {
      // A sensitive value given under `import` stays hidden once it is an output.
      const imported = this.#top('import');
      const known = imported && isMap(imported.plain) ? [...imported.entries()] : [];
      const keys = new Set([
        ...(hidden ?? []),
        ...known.filter(([, { value }]) => holdsSensitive(value)).map(([key]) => key),
      ]);
      if (keys.size > 0) this.#settings.sensitive = [...keys].sort();
    }
  }

  #readImport(): Desired['import'] {
    const field = this.#top('import');
    if (!field) return undefined;
    return this.#attempt(() => {
      if (!isMap(field.plain) && field.plain !== UNKNOWN && !field.boolean()) return undefined;
      if (this.#block.scripts.read === undefined) {
        field.fail('needs a "read" script', 'Add one: an existing object is adopted by reading it.');
      }
      if (holdsUnknown(field.plain)) return UNKNOWN;
      return isMap(field.plain) ? (toJson(field.plain) as JsonObject) : {};
    });
  }
}

function checkUpdatable(
  { scripts, updateTriggeredBy, location }: BlockDeclaration,
  triggers: FieldValue | undefined,
): void {
  if (scripts.update !== undefined || (!triggers && updateTriggeredBy.length === 0)) return;
  const [name, other] = triggers ? ['update_triggers', 'triggers'] : ['update_triggered_by', 'replace_triggered_by'];
  throw new UserError({
    message: `"${name}" needs a script that updates.`,
    hint: `Add "update", or "idempotent: true" if "create" is safe to repeat. To replace instead, use "${other}".`,
    location: triggers?.location ?? location,
  });
}

function readIgnored(item: FieldValue): string {
  const text = item.text();
  if (IGNORABLE.test(text)) return text;
  return item.expected('scripts, environment.NAME, files.NAME, triggers.NAME, outputs or outputs.KEY');
}
