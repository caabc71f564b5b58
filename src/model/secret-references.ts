import type { SecretReference, Settings } from './record.ts';

/** Every secret that scripts with these settings need, the key of their connection included. */
export function secretReferencesOf({ secrets = {}, connection }: Settings): SecretReference[] {
  return [...Object.values(secrets), ...(connection?.private_key ? [connection.private_key] : [])];
}
