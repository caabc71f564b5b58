import { SPEC_SCHEMA } from '../../spec/fields/schema.ts';
import type { Handler } from '../context.ts';

export function schemaText(): string {
  return `${JSON.stringify(SPEC_SCHEMA, undefined, 2)}\n`;
}

export const schema: Handler = async ({ display }) => {
  display.raw(schemaText());
  return 0;
};
