import { readdirSync } from 'node:fs';
import { Project, temporaryFolder } from '../support/project.ts';

export const GONE = 'exit "$SHELLFORM_GONE"';

/** A correct resource: the file `objects/$NAME`. */
export const FILE = {
  environment: { NAME: '${{ vars.name }}', TEXT: '${{ vars.text }}' },
  idempotent: true,
  create: 'echo "$TEXT" > "objects/$NAME"',
  read: `test -e "objects/$NAME" || ${GONE}\necho "text=$(cat "objects/$NAME")" >&3`,
  delete: 'rm -f "objects/$NAME"',
};

/** A spec with a test beside it, and one live object that no test may touch. */
export class Tested extends Project {
  temporary = temporaryFolder();

  constructor(resources, test = {}, spec = {}) {
    super({ vars: { name: 'live', text: 'hello' }, resources, ...spec }, { 'objects/live': 'precious\n' });
    this.env = { TMPDIR: this.temporary };
    this.test(test);
  }

  test(test) {
    this.write('it.test.yaml', { source: '.', vars: { name: '${{ test.id }}' }, ...test });
  }

  objects() {
    return Object.fromEntries(readdirSync(this.path('objects')).map((name) => [name, this.read(`objects/${name}`)]));
  }

  keptFolders() {
    return readdirSync(this.temporary).filter((name) => name.startsWith('shellform-test-'));
  }

  lineOf(text) {
    return (
      this.read('shellform.yaml')
        .split('\n')
        .findIndex((line) => line.includes(text)) + 1
    );
  }
}

export const UNTOUCHED = { live: 'precious\n' };
