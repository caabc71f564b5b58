import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { shellQuote } from '../../src/model/util/text.ts';
import { REPOSITORY } from '../support/build.ts';
import { Project } from '../support/project.ts';
import { requireProgram } from '../support/services/server.ts';

/** Every kind of character that a shell, SQL or a URL could mistake for syntax. */
export const ODD = `a "b" 'c' $(d) \\e;\n:f=%2F?#&é*`;

/** A project whose spec is one call of a built-in module, named `it`. */
export class Caller extends Project {
  #call;

  constructor(name, vars, call = {}) {
    super();
    this.name = name;
    this.#call = { source: `shellform:${name}`, vars: {}, ...call };
    this.set(vars);
  }

  /** Changes some of the call's vars. */
  set(vars) {
    Object.assign(this.#call.vars, vars);
    this.spec({ modules: { it: this.#call }, outputs: { it: '${{ modules.it.outputs }}' } });
  }

  async results() {
    return (await this.outputs('--show-sensitive')).it;
  }

  /** From now on `calls` gives the command lines of these programs. */
  spyOn(...names) {
    for (const name of names) {
      const real = shellQuote(requireProgram(name, name));
      this.fake(name, `printf '%s\\n' "$*" >>${shellQuote(this.path('calls'))}\nexec ${real} "$@"`);
    }
  }

  fake(name, script) {
    this.write(`spies/${name}`, `#!/bin/sh\n${script}\n`);
    chmodSync(this.path(`spies/${name}`), 0o700);
    this.env.PATH = `${this.path('spies')}${delimiter}${process.env.PATH}`;
  }
}

/** Runs the module's own test file, and its scripts past ShellCheck. */
export async function passesOwnTests(name, env = {}) {
  requireProgram('shellcheck', 'ShellCheck');
  const folder = join(REPOSITORY, 'modules', name);
  const project = Object.assign(new Project(), { env });
  await project.ok('validate', '--strict', '-f', folder);
  await project.ok('test', folder);
}
