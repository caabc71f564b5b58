import { errorCode, errorMessage, UserError } from '../model/diagnostic.ts';
import type { StateLocation } from './location.ts';

/** Stored bytes that no passphrase or retry will make readable. */
export class DamagedError extends UserError {
  readonly withHint: (hint: string) => DamagedError;

  constructor(subject: string, flaw: string, hint?: string) {
    super({ code: 'state_unreadable', message: `${subject} cannot be read: ${flaw}.`, hint });
    this.withHint = (other) => new DamagedError(subject, flaw, other);
  }
}

export class NewerFormatError extends UserError {
  constructor(name: string) {
    super({
      code: 'state_unreadable',
      message: `${name} was written by a newer shellform, in a format that this one cannot read.`,
      hint: 'Upgrade shellform. Nothing was changed.',
    });
  }
}

/** The passphrase is missing or wrong. */
export class PassphraseError extends UserError {
  constructor(message: string, hint: string) {
    super({ code: 'state_unreadable', message, hint });
  }
}

/** What a store throws once this run no longer holds the lock. */
export class LockLostError extends Error {
  constructor(reason = 'its lock was taken away, as force-unlock does') {
    super(reason);
  }
}

/** An error from a disk or a server, as a clause. A failure to connect to several addresses has only a code. */
export function reasonOf(error: unknown): string {
  return (errorMessage(error) || (errorCode(error) ?? 'no reason was given')).replace(/\.$/, '');
}

export function writeFailure(stateName: string, error: unknown): UserError {
  const message = `The state ${stateName} can no longer be written: ${reasonOf(error)}.`;
  return new UserError({ code: 'state_unwritable', message });
}

const WHAT_TO_CHECK: Record<StateLocation['kind'], string> = {
  file: 'It must be a file that you can read, in a folder where you can write. `plan --no-lock` only reads.',
  postgres: 'Check that the server is up, and the URL and the PG* variables, as psql would take them.',
  s3: 'Check the bucket, the AWS credentials and their rights, AWS_REGION and AWS_ENDPOINT_URL.',
};

/** Turns the failure of a disk or a server into an error for the user, which would otherwise count as a bug. */
export async function withStoreErrors<T>(verb: string, location: StateLocation, action: () => Promise<T>): Promise<T> {
  try {
    return await action();
  } catch (error) {
    if (error instanceof UserError) throw error;
    throw new UserError({
      code: verb === 'open' || verb === 'read' ? 'state_unreadable' : 'state_unwritable',
      message: `Cannot ${verb} the state ${location.display}: ${reasonOf(error)}.`,
      hint: WHAT_TO_CHECK[location.kind],
    });
  }
}
