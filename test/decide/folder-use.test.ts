import { expect, test } from 'vitest';
import { usesProjectFolder } from '../../src/decide/guards/folder-use.ts';

const record = (script, settings = {}) => ({
  scripts: { delete: script },
  settings,
  inputs: { environment: { HERE: 'data/a b', THERE: '/srv/data' } },
  outputs: { path: 'made.txt' },
});

test.each([
  ['rm -rf data', true],
  ['sudo -n rm -f "$HERE"', true],
  ['rm -f "${SHELLFORM_OUT_path}"', true],
  ['rm -f "$SHELLFORM_KEY.txt"', true],
  ['if [ -e pid ]; then kill 1; fi', true],
  ['./teardown || true', true],
  ['rm -f "$SHELLFORM_DIR/x"', true],
  ['docker compose down', true],
  ['import shutil\nshutil.rmtree("data", ignore_errors=True)', true],
  ['rm -rf "$THERE/x" /tmp/y ~/z "$HOME/w" 2>/dev/null', false],
  ['# rm data\naws s3 rm s3://bucket/key && docker rm web', false],
  ['[ -n "$HERE" ] && curl -X DELETE "https://example.com/$HERE" | cat', false],
])('%j: %s', (script, expected) => {
  expect(usesProjectFolder(record(script))).toBe(expected);
});

test('a script on a host, or in an absolute folder, does not depend on the project', () => {
  expect(usesProjectFolder(record('rm data', { connection: { host: 'web' } }))).toBe(false);
  expect(usesProjectFolder(record('rm data', { working_directory: '/srv' }))).toBe(false);
});
