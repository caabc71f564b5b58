import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execaNode } from 'execa';

export const REPOSITORY = join(import.meta.dirname, '..', '..');

/** Builds a private copy of the package, so that tests never run a stale or half-written bundle. */
export default async function buildPackage() {
  if (process.env.SHELLFORM_TEST_BIN) return undefined;
  const copy = mkdtempSync(join(tmpdir(), 'shellform-build-'));
  for (const name of ['bin', 'lib', 'modules', 'package.json'])
    cpSync(join(REPOSITORY, name), join(copy, name), { recursive: true });
  symlinkSync(join(REPOSITORY, 'node_modules'), join(copy, 'node_modules'));
  await execaNode(join(REPOSITORY, 'esbuild.config.js'), [join(copy, 'dist')], { stdio: 'inherit' });
  process.env.SHELLFORM_TEST_BIN = join(copy, 'bin', 'shellform.js');
  return () => rmSync(copy, { recursive: true, force: true });
}
