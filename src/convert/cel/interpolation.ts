import { inText } from './build.ts';
import type { Cel } from './types.ts';

/** As a spec or a template writes it: text, with `${{ … }}` for whatever is not fixed. */
export function interpolated(cel: Cel): string {
  const parts = cel.parts ?? [cel];
  // A dollar sign just before an expression would escape it.
  const isAmbiguous = parts.slice(0, -1).some((part) => String(part.constant).endsWith('$'));
  if (isAmbiguous) return slot(cel);
  const piece = (part: Cel): string =>
    part.constant === undefined ? slot(cel.parts ? inText(part) : part) : literal(String(part.constant));
  return parts.map(piece).join('');
}

function slot({ code }: Cel): string {
  return `\${{ ${code} }}`;
}

function literal(text: string): string {
  return text.replaceAll('${{', () => '$${{');
}
