import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import starterTest from '../../docs/examples/quick-start/shellform.test.yaml?raw';
import starter from '../../docs/examples/quick-start/shellform.yaml?raw';
import { UserError } from '../model/diagnostic.ts';
import { SPEC_SCHEMA } from '../spec/fields/schema.ts';
import { TEST_SCHEMA } from '../spec/test-file/schema.ts';
import { toFlowYaml } from '../yaml/write.ts';
import type { Context } from './context.ts';
import { findSpecFile } from './project/project.ts';

const SCHEMAS = {
  spec: { file: 'shellform.schema.json', schema: SPEC_SCHEMA },
  test: { file: 'shellform.test.schema.json', schema: TEST_SCHEMA },
};
type FileKind = keyof typeof SCHEMAS;

const IGNORED = ['*.state.json', '*.state.json.*', '*.plan'];

/** The paths are absolute. */
export interface Initialized {
  readonly spec: string;
  /** Absent if a file of that name was there already. */
  readonly test?: string;
  readonly schemas: readonly string[];
  readonly gitignore: string;
  /** There are Terraform files beside the spec. */
  readonly hasTerraform: boolean;
}

export function init(context: Context): Initialized {
  const spec = findSpecFile(context);
  if (existsSync(spec)) {
    throw new UserError({
      message: `${relative(context.machine.cwd, spec)} already exists, and was left as it is.`,
      hint: 'shellform has nothing to install or set up: go on with "shellform plan".',
    });
  }
  const folder = dirname(spec);
  mkdirSync(folder, { recursive: true });
  writeWithSchema(spec, 'spec', starter);
  const test = writeTest(spec);
  const schemas = (['spec', 'test'] as const).map((kind) => {
    const path = join(folder, SCHEMAS[kind].file);
    writeFileSync(path, schemaText(kind));
    return path;
  });
  const gitignore = join(folder, '.gitignore');
  ignoreInGit(gitignore);
  return { spec, test, schemas, gitignore, hasTerraform: readdirSync(folder).some((name) => name.endsWith('.tf')) };
}

export function schemaText(kind: FileKind): string {
  return `${JSON.stringify(SCHEMAS[kind].schema, undefined, 2)}\n`;
}

function writeWithSchema(path: string, kind: FileKind, text: string): void {
  writeFileSync(path, `# yaml-language-server: $schema=./${SCHEMAS[kind].file}\n${text}`, { flag: 'wx' });
}

function writeTest(spec: string): string | undefined {
  const path = `${spec.replace(/\.(ya?ml|json)$/, '')}.test.yaml`;
  if (existsSync(path)) return undefined;
  const source = `./${basename(spec)}`;
  const written = /^[\w./-]+$/.test(source) ? source : toFlowYaml(source);
  writeWithSchema(
    path,
    'test',
    starterTest.replace('./shellform.yaml', () => written),
  );
  return path;
}

function ignoreInGit(file: string): void {
  const text = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const missing = IGNORED.filter((pattern) => !text.split(/\r?\n/).includes(pattern));
  const lineEnd = text === '' || text.endsWith('\n') ? '' : '\n';
  if (missing.length > 0) appendFileSync(file, `${lineEnd}${missing.join('\n')}\n`);
}
