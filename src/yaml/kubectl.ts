import type { Location } from '../model/diagnostic.ts';
import type { Dialect } from './parse.ts';
import type { ScalarValue } from './scalar.ts';

const TRUE = /^(?:y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(?:n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;
const INTEGER = /^([+-]?)(0x[\da-f]+|0b[01]+|0o?[0-7]+|0|[1-9]\d*)$/i;
const FLOAT = /^[+-]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[+-]?\d+)?$/i;

/** kubectl reads YAML 1.1, in which `no` is false and `0644` is 420. */
export const KUBECTL: Dialect = { readPlain, holdsExpressions: false, lastKeyWins: true };

/** Whether the scalar here has neither quotes nor a tag. */
export function isPlain({ file: { text }, start }: Location): boolean {
  return !/["'|>]/.test(text.charAt(start)) && !/!!\w+\s+$/.test(text.slice(Math.max(0, start - 24), start));
}

/** A plain key is read as any scalar is, so `on` becomes "true". */
export function keyAsKubectlReads(key: string, location: Location): string {
  const read = readPlain(key);
  return read !== key && isPlain(location) ? String(read) : key;
}

function readPlain(text: string): ScalarValue {
  if (/^(?:|~|null|Null|NULL)$/.test(text)) return null;
  if (TRUE.test(text) || FALSE.test(text)) return TRUE.test(text);
  if (!/^[\d.+-]/.test(text)) return text;
  const compact = text.replaceAll('_', '');
  const [, sign, digits] = INTEGER.exec(compact) ?? [];
  if (digits) return BigInt(digits.replace(/^0(?=\d)/, '0o')) * (sign === '-' ? -1n : 1n);
  const number = FLOAT.test(compact) ? Number(compact) : Number.NaN;
  if (!Number.isFinite(number)) return text;
  return Number.isSafeInteger(number) ? BigInt(number) : number;
}
