import { type Diagnostic, diagnosticsOf, type Location, UserError } from '../../model/diagnostic.ts';

/** Gives up on the block at hand. The reason completes "… is not converted: ", and quotes no value. */
export function refuse(reason: string, location?: Location, hint?: string): never {
  throw new UserError({ message: reason, location, hint });
}

export type OrRefusal<T> =
  { readonly value: T; readonly refusal?: undefined } | { readonly value?: undefined; readonly refusal: Diagnostic };

export function attempt<T>(work: () => T): OrRefusal<T> {
  try {
    return { value: work() };
  } catch (error) {
    return { refusal: diagnosticsOf(error)[0] as Diagnostic };
  }
}

/** What uses a part that does not convert is refused for the same reason. */
export function unwrap<T>(result: OrRefusal<T>): T {
  if (result.refusal) throw new UserError(result.refusal);
  return result.value;
}

/** Runs `work`, and gives a place to a refusal that has none. */
export function at<T>(location: Location, work: () => T): T {
  const result = attempt(work);
  if (!result.refusal) return result.value;
  throw new UserError({ ...result.refusal, location: result.refusal.location ?? location });
}
