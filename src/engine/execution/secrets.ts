import { resolve } from 'node:path';
import { parseAddress } from '../../model/address.ts';
import { diagnosticsOf, mapDiagnostics, UserError } from '../../model/diagnostic.ts';
import type { Result, SecretReference, Settings } from '../../model/record.ts';
import { type Dict, own } from '../../model/util/dict.ts';
import { jsonToText } from '../../model/value.ts';
import { readText } from '../../platform/disk.ts';
import { resolvePath } from '../../platform/machine.ts';
import type { Job, Login } from '../../script/runner.ts';
import type { Run } from '../run.ts';

/** Finds what a `{from, key}` secret points at. */
export type ResultSource = (address: string) => Promise<Result | undefined>;

/** Resolves every secret afresh. */
export async function resolveSecrets(
  run: Run,
  { secrets = {} }: Settings,
  resultOf: ResultSource,
): Promise<Dict<string>> {
  const resolved: [string, string][] = [];
  for (const [name, each] of Object.entries(secrets))
    resolved.push([name, await resolveNamed(run, name, each, resultOf)]);
  return Object.fromEntries(resolved);
}

type Logins = Pick<Job, 'connection' | 'recordedConnection' | 'newerConnection'>;

/**
 * Resolves each connection's `private_key`. A key that is missing is an error only for a connection with no
 * fallback: the variable on record may have been renamed in the spec.
 */
export async function resolveKeys(run: Run, logins: Logins, resultOf: ResultSource): Promise<Logins> {
  const withKey = async (login: Login | undefined, isNeeded: boolean): Promise<Login | undefined> => {
    if (!login?.private_key) return login;
    try {
      return { ...login, key: await resolveNamed(run, 'connection.private_key', login.private_key, resultOf) };
    } catch (error) {
      const [problem] = diagnosticsOf(error);
      if (!problem || isNeeded) throw error;
      return { ...login, key: problem };
    }
  };
  return {
    connection: await withKey(logins.connection, logins.newerConnection === undefined),
    recordedConnection: await withKey(logins.recordedConnection, false),
    newerConnection: await withKey(logins.newerConnection, false),
  };
}

/** Has the secret masked before any script can print it. */
async function resolveNamed(run: Run, name: string, secret: SecretReference, resultOf: ResultSource): Promise<string> {
  const value = await resolveSecret(run, secret, resultOf).catch((error: unknown) => {
    throw mapDiagnostics(error, (each) => ({ ...each, message: `The secret ${name} is missing. ${each.message}` }));
  });
  run.observer.conceal(value);
  return value;
}

async function resolveSecret(run: Run, reference: SecretReference, resultOf: ResultSource): Promise<string> {
  if ('command' in reference) {
    return run.runner.captureSecret(reference.command, resolve(run.configuration.root, reference.dir ?? '.'));
  }
  if ('env' in reference) {
    const { env } = reference;
    return own(run.machine.variables, env) ?? missing(`${env} is not set.`, `Export ${env} and run again.`);
  }
  if ('file' in reference) {
    const { file } = reference;
    const text = readText(resolvePath(run.machine, run.configuration.root, file), file);
    return text?.replace(/\n+$/, '') ?? missing(`There is no file ${file}.`, 'Put the secret there and run again.');
  }
  const { from, key } = reference;
  const source = await resultOf(from);
  if (!source && parseAddress(from).block?.kind === 'data') {
    missing(
      `${from} cannot be read.`,
      `If it has left the spec, put ${from} back, delete what needs it with "shellform destroy --target", and then remove both.`,
    );
  }
  if (!source) missing(`${from} is not on record.`, 'Apply it first, or correct "from".');
  const value = own(source.outputs, key);
  // No key is suggested: those of a sensitive result are as private as its values.
  if (value === undefined || value === null) {
    missing(`${from} has no output "${key}".`, 'Check what its scripts write.');
  }
  return jsonToText(value);
}

function missing(message: string, hint: string): never {
  throw new UserError({ code: 'missing_secret', message, hint });
}
