import type { Dict } from '../../model/dict.ts';
import type { StateLocation } from '../location.ts';
import { FileStore } from './file/store.ts';
import type { Store } from './store.ts';

/** A remote store's code is loaded only by a run that uses it. */
export async function openStore(location: StateLocation, environment: Dict<string | undefined>): Promise<Store> {
  const { kind, path = '', url = '' } = location;
  if (kind === 'postgres') return (await import('./postgres/store.ts')).PostgresStore.open(url, environment);
  if (kind === 's3') return new (await import('./s3/store.ts')).S3Store(url, environment);
  return new FileStore(path, location.display);
}
