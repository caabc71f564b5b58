import { errorCode } from '../../model/diagnostic.ts';

/** Gives `fallback` only if the file does not exist. A file that cannot be reached is still an error. */
export function unlessMissing<T>(action: () => T, fallback: T): T {
  try {
    return action();
  } catch (error) {
    if (errorCode(error) === 'ENOENT') return fallback;
    throw error;
  }
}
