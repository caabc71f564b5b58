import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import starter from '../../docs/examples/quick-start/shellform.yaml?raw';
import { UserError } from '../model/diagnostic.ts';
import { SPEC_SCHEMA } from '../spec/fields/schema.ts';
import type { Context } from './context.ts';
import { findSpecFile } from './project.ts';

const SCHEMA_FILE = 'shellform.schema.json';
const IGNORED = ['*.state.json', '*.state.json.*', '*.plan'];

/** Gives the absolute paths that it wrote, and whether there are Terraform files beside them. */
export function init(context: Context): { spec: string; schema: string; gitignore: string; hasTerraform: boolean } {
  const spec = findSpecFile(context);
  if (existsSync(spec)) {
    throw new UserError({
      message: `${relative(context.machine.cwd, spec)} already exists, and was left as it is.`,
      hint: 'shellform has nothing to install or set up: go on with "shellform plan".',
    });
  }
  const folder = dirname(spec);
  const [schema, gitignore] = [join(folder, SCHEMA_FILE), join(folder, '.gitignore')];
  mkdirSync(folder, { recursive: true });
  writeFileSync(spec, `# yaml-language-server: $schema=./${SCHEMA_FILE}\n${starter}`, { flag: 'wx' });
  writeFileSync(schema, schemaText());
  ignoreInGit(gitignore);
  return { spec, schema, gitignore, hasTerraform: readdirSync(folder).some((name) => name.endsWith('.tf')) };
}

export function schemaText(): string {
  return `${JSON.stringify(SPEC_SCHEMA, undefined, 2)}\n`;
}

function ignoreInGit(file: string): void {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const missing = IGNORED.filter((pattern) => !text.split(/\r?\n/).includes(pattern));
  const lineEnd = text === '' || text.endsWith('\n') ? '' : '\n';
  if (missing.length > 0) appendFileSync(file, `${lineEnd}${missing.join('\n')}\n`);
}
