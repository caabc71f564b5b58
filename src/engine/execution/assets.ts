import { resolve } from 'node:path';
import { UserError } from '../../model/diagnostic.ts';
import { type Dict, mapDict } from '../../model/util/dict.ts';
import type { Asset } from '../../script/runner.ts';
import type { Configuration } from '../configuration/configuration.ts';
import type { ScriptCall } from './calls.ts';

/** What a script gets of its instance's assets. Only `create` and `update` get the files. */
export function assetsFor(
  { action, inputs, desired }: ScriptCall,
  { root, files: { disk } }: Configuration,
): Dict<Asset | null> | undefined {
  if (!inputs.assets) return undefined;
  const sources = action === 'create' || action === 'update' ? desired?.assets : undefined;
  return mapDict(inputs.assets, (recorded, name): Asset | null => {
    if (recorded === null) return null;
    // Under `ignore_changes` the input is the digest of an older file, which only the record remembers.
    const source = sources?.[name];
    const digest = (source?.digest ?? recorded).slice(0, 64);
    if (!source) return { digest };
    const { path, leftOut } = source;
    const verify = (): void => {
      if (disk.digest(path, leftOut) === source.digest) return;
      throw new UserError({
        code: 'stale_plan',
        message: `the asset ${name} (${path}) has changed since the plan`,
        hint: 'Run apply again. If a resource writes it, list it under "generates" there.',
      });
    };
    return { digest, source: { path: resolve(root, path), list: () => disk.listAsset(path, leftOut), verify } };
  });
}
