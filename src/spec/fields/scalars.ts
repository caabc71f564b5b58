import type { PlainValue } from '../../model/value.ts';
import { FALSE_WORDS, TRUE_WORDS } from './schema-parts.ts';

// Conversions of scalars. Each gives undefined for a value that cannot be read as that type.

export function asText(value: PlainValue): string | undefined {
  return typeof value === 'object' || typeof value === 'symbol' ? undefined : String(value);
}

export function asBoolean(value: PlainValue): boolean | undefined {
  if (typeof value === 'boolean') return value;
  const word = typeof value === 'string' ? value.trim().toLowerCase() : '';
  if (TRUE_WORDS.includes(word)) return true;
  return FALSE_WORDS.includes(word) ? false : undefined;
}

export function asNumber(value: PlainValue): bigint | number | undefined {
  if (typeof value === 'bigint') return value;
  const text = asText(value)?.trim() ?? '';
  if (/^[+-]?\d+$/.test(text)) return BigInt(text);
  const number = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text) ? Number(text) : Number.NaN;
  if (!Number.isFinite(number)) return undefined;
  return Number.isSafeInteger(number) ? BigInt(number) : number;
}
