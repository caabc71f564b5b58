import type { Dict } from '../../../model/util/dict.ts';

const ENTITIES: Dict<string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };

/** The text of each element of that name. S3's answers have no attributes or CDATA where we look. */
export function xmlTexts(xml: Buffer, name: string): string[] {
  return [...xml.toString().matchAll(new RegExp(`<${name}>([^<]*)</${name}>`, 'g'))].map(([, text = '']) =>
    text.replace(/&(?:#(\w+)|(\w+));/g, (whole, number, entity) =>
      number ? String.fromCodePoint(Number(`0${number}`)) : (ENTITIES[entity] ?? whole),
    ),
  );
}
