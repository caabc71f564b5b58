import type { Variables } from '../../platform/machine.ts';
import type { StateLocation } from '../location.ts';
import { FileStore } from './file/store.ts';
import type { OutageWatcher, Store } from './store.ts';

/** A remote store's code is loaded only by a run that uses it. */
export async function openStore(
  { kind, path = '', url = '', display, cwd }: StateLocation,
  variables: Variables,
  watcher: OutageWatcher = {},
): Promise<Store> {
  if (kind === 'postgres') return (await import('./postgres/store.ts')).PostgresStore.open(url, { cwd, variables });
  if (kind === 's3') return new (await import('./s3/store.ts')).S3Store(url, variables, { cwd, ...watcher });
  return new FileStore(path, display);
}
