import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { cleanEnvironment, Project, removeFolder, temporaryFolder, until } from '../../support/project.ts';

export const STATE = 'shellform.state.json';

// `sh at POINT` stops a script at the point ADDRESS.ACTION.POINT for as long as the test holds it.
const AT = `
point=$SHELLFORM_ADDRESS.$SHELLFORM_ACTION.$1
[ -e "points/$point.held" ] || exit 0
echo "$PPID $SHELLFORM_OUTPUT" >"points/$point.new" && mv "points/$point.new" "points/$point.reached"
while [ -e "points/$point.held" ]; do sleep 0.02; done
`;

/** A script that notes its call, and can be held at its `start`, once its work is `done`, and at its `end`. */
export function steps(work, answer = ':') {
  return `echo "$SHELLFORM_ACTION $SHELLFORM_ADDRESS" >>calls\nsh at start\n${work}\nsh at done\n${answer}\nsh at end\n`;
}

const OBJECT = '"objects/$SHELLFORM_ADDRESS"';
export const WRITE = `echo "\${VALUE:-}" >${OBJECT}`;
export const REMOVE = `rm -f ${OBJECT}`;
export const READ = `sh at start\n[ -e ${OBJECT} ] || exit "$SHELLFORM_GONE"\necho "value=$(cat ${OBJECT})" >&3\n`;

/** A resource whose object is a file in objects/. */
export function thing(fields = {}) {
  return { create: steps(WRITE, 'echo "handle=h-$SHELLFORM_ADDRESS" >&3'), delete: steps(REMOVE), ...fields };
}

export function filesUnder(folder) {
  if (!existsSync(folder)) return [];
  const paths = readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
  return paths.filter((path) => statSync(path).isFile());
}

export function filesHolding(text, folder) {
  return filesUnder(folder).filter((path) => readFileSync(path, 'utf8').includes(text));
}

export function modeOf(path) {
  return (statSync(path).mode & 0o777).toString(8);
}

/** A project whose scripts can be stopped at exact points. */
export class World extends Project {
  /** Where kept logs and rescued states go. */
  temporary = temporaryFolder();

  constructor(spec, files = {}) {
    super(spec, { at: AT, ...files });
    this.env.TMPDIR = this.temporary;
    mkdirSync(this.path('objects'));
  }

  objects() {
    return readdirSync(this.path('objects')).sort();
  }

  hold(point) {
    rmSync(this.path(`points/${point}.reached`), { force: true });
    this.write(`points/${point}.held`, '');
  }

  release(point) {
    this.remove(`points/${point}.held`);
  }

  /** Gives the script's pid, and the folder in which its run keeps private files. */
  async reached(point, run) {
    const name = `points/${point}.reached`;
    await until(() => this.exists(name) || run.exitCode !== null, point);
    if (!this.exists(name)) throw new Error(`The run ended before ${point}:\n${(await run).all}`);
    const [, pid, output] = /^(\d+) (.*)/.exec(this.read(name));
    const folder = dirname(output);
    // A test may end before any run has cleared it.
    if (output) onTestFinished(() => removeFolder(folder));
    return { pid: Number(pid), folder };
  }

  /** Runs another program in the folder. It never rejects. */
  command(program, args) {
    const env = { ...cleanEnvironment, ...this.env, NODE: process.execPath, BIN: process.env.SHELLFORM_TEST_BIN };
    return execa(program, args, { cwd: this.dir, env, extendEnv: false, reject: false, all: true, stdin: 'ignore' });
  }

  /** Runs a line of bash in which `shellform` is the CLI. */
  shell(line, ...args) {
    return this.command('bash', ['-c', `shellform() { "$NODE" "$BIN" "$@"; }; ${line}`, 'bash', ...args]);
  }

  /** Runs the `state push` command that an error gives, exactly as printed. */
  pushAsTold(message) {
    return this.shell(/shellform state push .*/.exec(message)[0]);
  }

  /** Starts the CLI. `says` waits for some output. */
  watch(args, options = {}) {
    const run = this.start(args, options);
    let output = '';
    run.all.on('data', (chunk) => {
      output += chunk;
    });
    const says = async (pattern) => {
      await until(() => pattern.test(output) || run.all.readableEnded, String(pattern));
      if (!pattern.test(output)) throw new Error(`The run ended without saying ${pattern}:\n${output}`);
    };
    return { run, says };
  }

  /** Starts the CLI, and waits until a script is held at the point. */
  async runTo(point, args = ['apply', '-y'], options = {}) {
    this.hold(point);
    const watched = this.watch(args, options);
    return { ...watched, script: await this.reached(point, watched.run) };
  }

  /** Kills shellform alone. The script stays held. */
  async orphan(point, args?) {
    const { run, script } = await this.runTo(point, args);
    run.kill('SIGKILL');
    await run;
    return script;
  }

  /** Kills shellform and the script. */
  async crash(point, args?) {
    const script = await this.orphan(point, args);
    process.kill(-script.pid, 'SIGKILL');
    this.release(point);
    this.calls();
    return script;
  }

  async records() {
    return JSON.parse((await this.ok('state', 'pull')).stdout).resources;
  }

  /** The plan as `{address: 'action: reasons'}`. */
  async reasons(...args) {
    const { changes } = await this.plan(...args);
    return Object.fromEntries(changes.map((each) => [each.address, `${each.action}: ${each.reasons.join('; ')}`]));
  }

  /** The content of every file of the state, by name. */
  stateFiles() {
    const names = readdirSync(this.dir).filter((name) => name.startsWith(STATE) && !name.includes('.lock'));
    return Object.fromEntries(names.map((name) => [name, this.read(name)]));
  }
}
