import type { Location } from './diagnostic.ts';
import type { InputKind, InstanceRecord, Scripts, Settings } from './record.ts';
import type { Dict } from './util/dict.ts';
import type { Unknown, Value } from './value.ts';

/** A whole kind is unknown when even its names are. */
export type DesiredInputs = { readonly [kind in InputKind]?: Dict<string | null | Unknown> | Unknown };

/** Where an asset lies. Paths are absolute or relative to the root spec's folder. */
export interface AssetSource {
  readonly path: string;
  /** What the resource itself generates in that folder. */
  readonly leftOut: readonly string[];
  readonly digest: string;
}

/**
 * What the spec asks of one resource or data instance, with defaults applied and expressions evaluated.
 * `spec/fields/table.ts` adds a property for each field of the kind `option`, such as `always`.
 */
export interface Desired {
  readonly address: string;
  readonly location: Location;
  readonly scripts: Scripts;
  readonly inputs: DesiredInputs;
  /** The assets whose digests are known. The record holds only those digests. */
  readonly assets?: Dict<AssetSource>;
  /** `environment` before it became text, for `resources.x.environment`. */
  readonly environment: Value;
  /** As in a record, for inputs and settings. */
  readonly sensitivePaths: readonly string[];
  /** Every sensitive scalar that its fields hold, and the text of every sensitive input. */
  readonly sensitiveTexts: readonly string[];
  /** Holds the known settings only. */
  readonly settings: Settings;
  readonly unknownSettings: readonly (keyof Settings)[];
  /** Set whenever the host is known, even if the rest of the connection is not. */
  readonly host?: string | Unknown;
  /** The spec says `prevent_destroy: false`, which is more than leaving it out. */
  readonly liftsProtection: boolean;
  /** From a native module: the changes since the record that no update could make. */
  replacingChanges?(record: InstanceRecord): readonly { readonly reason: string; readonly certain: boolean }[];
}
