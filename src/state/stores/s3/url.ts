import { UserError } from '../../../model/diagnostic.ts';
import type { Dict } from '../../../model/util/dict.ts';

export interface S3Url {
  readonly bucket: string;
  readonly key: string;
  /** The headers that ask the server to encrypt an object. Every write carries them. */
  readonly encryptionHeaders: Dict<string>;
}

const ALGORITHMS = ['AES256', 'aws:kms', 'aws:kms:dsse'];

/** As in the AWS CLI, the key is taken as typed, with no percent-decoding. */
export function parseS3Url(url: string): S3Url {
  const [, bucket, key = '', query] = /^s3:\/\/([\w.-]+)\/([^?\p{Cc}]+)(?:\?(.+))?$/iu.exec(url) ?? [];
  const parameters = new URLSearchParams(query);
  const hasOddKey = key.split('/').some((part) => ['', '.', '..'].includes(part));
  const hasOddParameter = [...parameters.keys()].some((name) => name !== 'sse' && name !== 'sse_kms_key_id');
  if (bucket === undefined || hasOddKey || hasOddParameter) {
    throw new UserError({
      message:
        'The URL of the state is not of the form s3://bucket/key, with no parameters but sse and sse_kms_key_id.',
      hint: 'Credentials, the region and the endpoint come from the AWS_* variables or the AWS profile, not from the URL.',
    });
  }
  return { bucket, key, encryptionHeaders: encryptionHeaders(parameters.get('sse'), parameters.get('sse_kms_key_id')) };
}

function encryptionHeaders(sse: string | null, keyId: string | null): Dict<string> {
  if (sse === null && keyId === null) return {};
  const algorithm = sse ?? 'aws:kms';
  const refuse = (flaw: string): UserError =>
    new UserError({
      message: `In the URL of the state, ${flaw}.`,
      hint: 'Write s3://bucket/key?sse=AES256, or s3://bucket/key?sse=aws:kms&sse_kms_key_id=KEY.',
    });
  if (!ALGORITHMS.includes(algorithm)) throw refuse(`sse must be one of ${ALGORITHMS.join(', ')}`);
  const headers = { 'x-amz-server-side-encryption': algorithm };
  if (keyId === null) return headers;
  if (algorithm === 'AES256') throw refuse('sse_kms_key_id does not go with sse=AES256');
  if (!/^[!-~]+$/.test(keyId)) throw refuse("sse_kms_key_id must be a KMS key's id, alias or ARN");
  return { ...headers, 'x-amz-server-side-encryption-aws-kms-key-id': keyId };
}
