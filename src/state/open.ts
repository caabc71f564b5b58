import type { Variables } from '../platform/machine.ts';
import { DamagedError, NewerFormatError, withStoreErrors, writeFailure } from './errors.ts';
import { keyFor } from './format/encryption.ts';
import { loadState } from './load.ts';
import type { StateLocation } from './location.ts';
import { acquireLock } from './lock.ts';
import { type OpenOptions, StateSession, warn } from './session.ts';
import { FileStore } from './stores/file/store.ts';
import type { OutageWatcher, Store } from './stores/store.ts';

export async function openState(location: StateLocation, options: OpenOptions): Promise<StateSession> {
  const { access, passphrase } = options;
  const name = location.display;
  let session: StateSession | undefined;
  const watcher: OutageWatcher = {
    onOutage: (message) => options.emit({ type: 'note', message }),
    mayGiveUp: () => options.signal.aborted && !session?.hasWorkToSave,
  };
  const store = await withStoreErrors('open', location, () => openStore(location, options.environment, watcher));
  try {
    const failed = new AbortController();
    const onLost = (error: Error): void => {
      if (failed.signal.aborted) return;
      failed.abort(writeFailure(name, error));
      // The run's own error comes only when its scripts have ended, which may be much later.
      warn(options, failed.signal.reason.message, 'Nothing new starts. Scripts that are running get to finish.');
    };
    if (access !== 'peek') await withStoreErrors('lock', location, () => acquireLock(store, options, onLost));
    if (access === 'write') await withStoreErrors('write', location, async () => store.checkWritable?.());
    const stored = await withStoreErrors('read', location, () => store.read(options.discardDamaged));
    const found = await loadState(store, stored, passphrase).catch((error: unknown) => {
      if (options.discardDamaged && (error instanceof DamagedError || error instanceof NewerFormatError))
        return undefined;
      throw error;
    });
    if (passphrase && found?.exists && !found.key) {
      warn(
        options,
        `The state ${name} is not encrypted, though SHELLFORM_PASSPHRASE is set.`,
        'The next change encrypts it. If it was encrypted before, someone has replaced it: check it first.',
      );
    }
    const key = found?.key ?? (passphrase && access === 'write' ? await keyFor(passphrase) : undefined);
    session = new StateSession(location, options, { store, stored, found, key, failed });
    if (access === 'write') await session.history.keepUnfinished();
    return session;
  } catch (error) {
    await store.close().catch(() => undefined);
    throw error;
  }
}

/** Describes the holder that was cleared. Undefined if the state was not locked. */
export function forceUnlock(location: StateLocation, variables: Variables): Promise<string | undefined> {
  return withStoreErrors('unlock', location, async () => {
    const store = await openStore(location, variables);
    return store.forceUnlock().finally(() => store.close());
  });
}

/** A remote store's code is loaded only by a run that uses it. */
export async function openStore(
  { kind, path = '', url = '', display, cwd }: StateLocation,
  variables: Variables,
  watcher: OutageWatcher = {},
): Promise<Store> {
  if (kind === 'postgres')
    return (await import('./stores/postgres/store.ts')).PostgresStore.open(url, { cwd, variables });
  if (kind === 's3') return new (await import('./stores/s3/store.ts')).S3Store(url, variables, { cwd, ...watcher });
  return new FileStore(path, display);
}
