import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { FUNCTION_NAMES } from '../../src/convert/translate/call.ts';
import { REPOSITORY } from '../support/build.ts';
import { Terraform } from './support.ts';

const page = readFileSync(join(REPOSITORY, 'docs', 'terraform.md'), 'utf8');

test('the example converts to the spec that is shown', async () => {
  const [, hcl, yaml] = /```hcl\n(.*?)```\s+```yaml\n(.*?)```/s.exec(page);
  const project = new Terraform(hcl);
  await project.converts();
  expect(project.converted()).toEqual(parse(yaml));
});

test('every function that converts is listed', () => {
  expect(FUNCTION_NAMES.filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
