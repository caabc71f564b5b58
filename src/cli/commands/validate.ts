import { relative } from 'node:path';
import { validate } from '../../app/validate.ts';
import type { Handler } from '../context.ts';

export const validateCommand: Handler = async (context) => {
  const specFile = await validate(context, context.options);
  context.view.message(`${relative(context.machine.cwd, specFile)} is valid.`);
};
