import type { Variables } from '../../../platform/machine.ts';
import { reasonOf } from '../../errors.ts';
import { withDeadline } from '../deadline.ts';
import type { AwsConfig } from './config.ts';
import type { HttpClient } from './http.ts';

export interface Credentials {
  readonly accessKeyId: string;
  readonly secretAccessKey: string;
  readonly sessionToken?: string;
}

/** Long enough for a `credential_process` that asks its user for something. */
const CHAIN_TIMEOUT_MS = 120_000;
const STS_TIMEOUT_MS = 30_000;

/** Keys in the variables come first, as in the AWS CLI, and spare the time that loading the SDK takes. */
export function credentialSource(
  variables: Variables,
  config: AwsConfig,
  http: HttpClient,
): () => Promise<Credentials> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = variables;
  if (accessKeyId && secretAccessKey) {
    const sessionToken = variables.AWS_SESSION_TOKEN?.trim();
    return async () => ({ accessKeyId: accessKeyId.trim(), secretAccessKey: secretAccessKey.trim(), sessionToken });
  }
  let chain: (() => Promise<Credentials>) | undefined;
  return async () => {
    chain ??= await sdkChain(variables, config, http);
    return withDeadline(chain(), CHAIN_TIMEOUT_MS, 'their source').catch((error: unknown) => {
      throw new Error(`there are no AWS credentials (${reasonOf(error)})`);
    });
  };
}

/** The SDK knows nothing of proxies, so its calls to STS and SSO get the agent that suits STS. */
async function sdkChain(
  variables: Variables,
  config: AwsConfig,
  http: HttpClient,
): Promise<() => Promise<Credentials>> {
  const { defaultProvider } = await import('@aws-sdk/credential-provider-node');
  const given = variables.AWS_ENDPOINT_URL_STS || variables.AWS_ENDPOINT_URL;
  const sts = new URL(given || `https://sts.${config.region}.amazonaws.com`);
  const agent = await http.agentFor(sts);
  const requestHandler = {
    [sts.protocol === 'https:' ? 'httpsAgent' : 'httpAgent']: agent,
    connectionTimeout: STS_TIMEOUT_MS,
    socketTimeout: STS_TIMEOUT_MS,
  };
  return defaultProvider({
    profile: config.profile,
    filepath: config.credentialsFile,
    configFilepath: config.configFile,
    clientConfig: { requestHandler },
  });
}
