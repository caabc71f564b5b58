import type { AssetSource, DesiredInputs } from '../../model/desired.ts';
import type { FileAccess } from '../../model/files.ts';
import type { Dict } from '../../model/util/dict.ts';
import { mapValues } from '../../model/util/maps.ts';
import { UNKNOWN, type Unknown } from '../../model/value.ts';
import { isWithin, pathFrom } from '../paths.ts';
import type { FieldValue } from './field-value.ts';
import type { NamedFields } from './inputs.ts';
import { RESOURCES, type ReadContext } from './kinds.ts';
import { computed, OPTIONAL_TEXT } from './schema-parts.ts';

type Digest = string | null | Unknown;

export const ASSETS = {
  kind: 'input',
  in: RESOURCES,
  description: 'Files or folders that create and update get byte for byte: NAME: path gives them a copy in $NAME.',
  schema: { ...computed('a map of names to paths', ['object']), additionalProperties: OPTIONAL_TEXT },
  namesVariables: true,
  // Each fails by itself, so that the names stay known: `delete` needs those, and none of the files.
  read: (_: FieldValue, { variables, block, files, attempt }: ReadContext): Dict<Digest> =>
    Object.fromEntries(mapValues(variables, (asset) => attempt(() => digestOf(asset, block.generates, files)))),
} as const;

/** Where each asset with a known digest lies. */
export function assetSources(
  assets: NamedFields | undefined,
  { assets: digests }: DesiredInputs,
  generates: readonly string[],
): Dict<AssetSource> | undefined {
  if (!assets || !digests || assets === UNKNOWN || digests === UNKNOWN) return undefined;
  const sources = Object.entries(digests).flatMap(([name, digest]) => {
    const asset = assets.get(name);
    return asset && typeof digest === 'string' ? [[name, { ...locate(asset, generates), digest }]] : [];
  });
  return Object.fromEntries(sources);
}

function locate(asset: FieldValue, generates: readonly string[]): Omit<AssetSource, 'digest'> {
  const path = pathFrom(asset.origin, asset.filledText());
  return { path, leftOut: generates.filter((own) => own !== path && isWithin(own, path)) };
}

function digestOf(asset: FieldValue, generates: readonly string[], files: FileAccess | undefined): Digest {
  if (asset.plain === null || asset.plain === UNKNOWN) return asset.plain;
  const { path, leftOut } = locate(asset, generates);
  if (generates.some((own) => isWithin(path, own))) {
    asset.fail('names what this resource itself generates', 'Build it in another resource, with "generates".');
  }
  const digest = files ? asset.locating(() => files.digest(path, leftOut)) : UNKNOWN;
  return (
    digest ??
    asset.fail(
      `names ${path}, which does not exist`,
      'The path starts from the folder of this spec. If another resource builds it, list it under "generates" there.',
    )
  );
}
