import { chmodSync, cpSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect } from 'vitest';
import { shellQuote } from '../../src/model/util/text.ts';
import { REPOSITORY } from '../support/build.ts';
import { Project } from '../support/project.ts';

/** A copy of a folder of docs/examples. */
export class Example extends Project {
  constructor(name, env = {}) {
    super();
    cpSync(join(REPOSITORY, 'docs/examples', name), this.dir, { recursive: true });
    this.env = { ...env };
  }

  /** Checks the plan, applies it, and checks that nothing is left to do. */
  async converge(actions) {
    expect(await this.actions()).toEqual(actions);
    const result = await this.apply('--verbose');
    await this.settled();
    return result;
  }

  /** From now on `calls` gives the command lines of this program. */
  spyOn(program) {
    const name = `spies/${program.split('/').at(-1)}`;
    this.write(name, `#!/bin/sh\necho "$*" >>${shellQuote(this.path('calls'))}\nexec ${shellQuote(program)} "$@"\n`);
    chmodSync(this.path(name), 0o700);
    this.env.PATH = `${this.path('spies')}${delimiter}${process.env.PATH}`;
  }
}
