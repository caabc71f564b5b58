// Where S3 is and who we are, from the AWS_* variables and the AWS profile. A variable beats the profile.
import { readFileSync } from 'node:fs';
import type { Dict } from '../../../model/util/dict.ts';
import { unlessMissing } from '../../../platform/files.ts';
import { type Machine, resolvePath } from '../../../platform/machine.ts';

export interface AwsConfig {
  readonly profile: string | undefined;
  readonly configFile: string;
  readonly credentialsFile: string;
  /** Undefined for AWS itself. */
  readonly endpoint: string | undefined;
  readonly region: string;
  /** The start of the host's name at AWS: `s3`, `s3-fips.dualstack` and so on. */
  readonly service: string;
  /** The certificate authorities to trust in place of Node's. */
  readonly ca: Buffer | undefined;
  readonly maxAttempts: number;
}

export function readAwsConfig(machine: Pick<Machine, 'cwd' | 'variables'>): AwsConfig {
  const { variables } = machine;
  const pathOf = (path: string): string => resolvePath(machine, machine.cwd, path);
  const configFile = pathOf(variables.AWS_CONFIG_FILE || '~/.aws/config');
  const profile = variables.AWS_PROFILE || undefined;
  const sections = readSections(configFile);
  const inProfile = sections.get(`profile ${profile ?? 'default'}`) ?? sections.get(profile ?? 'default') ?? {};
  const setting = (name: string): string | undefined => variables[`AWS_${name.toUpperCase()}`] || inProfile[name];
  const isOn = (name: string): boolean => setting(name)?.toLowerCase() === 'true';

  const given = variables.AWS_ENDPOINT_URL_S3 || variables.AWS_ENDPOINT_URL;
  const ignoresEndpoints = isOn('ignore_configured_endpoint_urls');
  const ofProfile = inProfile.endpoint_url ?? sections.get(`services ${inProfile.services}`)?.['s3.endpoint_url'];
  // Following it would move a state that has always been at AWS, and passing over it would surprise everyone else.
  if (ofProfile && !given && !ignoresEndpoints) {
    throw new Error(
      'endpoint_url in the AWS profile is not supported: give it in AWS_ENDPOINT_URL, or set ' +
        'AWS_IGNORE_CONFIGURED_ENDPOINT_URLS=true if the state is at AWS',
    );
  }
  const endpoint = given && !ignoresEndpoints ? checkedEndpoint(given) : undefined;
  // The profile's region is one of AWS's, which another server may reject.
  const region = variables.AWS_REGION || variables.AWS_DEFAULT_REGION || (!endpoint && inProfile.region) || 'us-east-1';
  if (!/^[\w-]+$/.test(region)) throw new Error("AWS_REGION must be a region's name, such as eu-west-1");
  const maxAttempts = variables.AWS_MAX_ATTEMPTS || undefined;
  if (maxAttempts && !/^[1-9]\d*$/.test(maxAttempts)) throw new Error('AWS_MAX_ATTEMPTS must be a positive number');
  const caBundle = setting('ca_bundle');
  return {
    profile,
    configFile,
    credentialsFile: pathOf(variables.AWS_SHARED_CREDENTIALS_FILE || '~/.aws/credentials'),
    endpoint,
    region,
    service: `s3${isOn('use_fips_endpoint') ? '-fips' : ''}${isOn('use_dualstack_endpoint') ? '.dualstack' : ''}`,
    ca: caBundle ? readFileSync(pathOf(caBundle)) : undefined,
    maxAttempts: Number(maxAttempts ?? Number.POSITIVE_INFINITY),
  };
}

export function bucketUrl({ endpoint, service }: AwsConfig, region: string, bucket: string): string {
  if (endpoint) return `${endpoint}/${bucket}`;
  const host = `${service}.${region}.amazonaws.com${region.startsWith('cn-') ? '.cn' : ''}`;
  // The wildcard certificate does not cover a name with a dot.
  return /^[a-z\d-]+$/.test(bucket) ? `https://${bucket}.${host}` : `https://${host}/${bucket}`;
}

function checkedEndpoint(given: string): string {
  if (/^https?:\/\/[^@?#]+$/i.test(given) && URL.canParse(given)) return given.replace(/\/+$/, '');
  throw new Error('AWS_ENDPOINT_URL must be an http:// or https:// URL without credentials');
}

/** The sections of an AWS config file. What is indented under `s3 =` gets a name such as `s3.endpoint_url`. */
function readSections(path: string): Map<string, Dict<string>> {
  const sections = new Map<string, Dict<string>>();
  let section: Record<string, string> = {};
  let parent: string | undefined;
  for (const line of unlessMissing(() => readFileSync(path, 'utf8'), '').split('\n')) {
    const [, title] = /^\s*\[(.*?)\]/.exec(line) ?? [];
    const [, indent, name, value] = /^(\s*)(\w+)\s*=(.*)/.exec(line.replace(/\s[#;].*/, '')) ?? [];
    if (title !== undefined) {
      [section, parent] = [{}, undefined];
      sections.set(title.trim().replace(/\s+/, ' ').replaceAll('"', ''), section);
    } else if (name !== undefined) {
      if (!indent) parent = undefined;
      if (value?.trim()) section[parent ? `${parent}.${name}` : name] = value.trim();
      else parent = name;
    }
  }
  return sections;
}
