// Every command: what it takes, how its help reads, and where its code is.
// A new command is an entry here, a handler in commands/ and a function in app/.
import { Option } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import type { Handler } from './context.ts';
import { duration, period, positive } from './flags.ts';

export interface CommandEntry {
  /** Its words and arguments, as in `state mv <from> <to>`. */
  readonly usage: string;
  readonly summary: string;
  /** What its own help says beyond the summary. */
  readonly details?: string;
  /** Left out of help and completion. */
  readonly hidden?: true;
  /** With `--json` it prints one event a line, not one document. */
  readonly streams?: true;
  /** It runs until a signal stops it, which is then no failure. `--timeout` is for each of its rounds. */
  readonly repeats?: true;
  readonly options?: () => Option[];
  /** The shared flags that mean something to it. */
  readonly shared: readonly string[];
  readonly examples: readonly string[];
  /** Loaded on demand, so that each command pays only for its own code. */
  readonly load: () => Promise<Handler>;
}

const SPEC = ['--file', '--chdir', '--stage', '--var', '--var-file', '--no-color'];
const STATE = [...SPEC, '--state'];
const LOCKED = [...STATE, '--lock-timeout'];
const READING = [...LOCKED, '--parallelism', '--timeout', '--verbose'];
const SELECTING = [...READING, '--target', '--exclude'];
const GUARDING = ['--max-deletes', '--allow', '--override-guard'];
const PLANNING = [...SELECTING, ...GUARDING, '--no-refresh', '--delete-failed', '--show-sensitive'];

const json = (what: string): Option => new Option('--json', `print ${what}`);
const applying = (): Option[] => [new Option('-y, --auto-approve', 'do not ask'), json('one JSON event a line')];

const versionCommand: Handler = async ({ view }) => view.raw(`${manifest.version}\n`);

export const VERSION: CommandEntry = {
  usage: 'version',
  summary: 'print the version',
  shared: [],
  examples: ['version'],
  load: async () => versionCommand,
};

export const COMMANDS: readonly CommandEntry[] = [
  {
    usage: 'init',
    summary: 'write a spec to start from',
    details:
      'Also writes a test for it and JSON Schemas for editors, and keeps the state out of git. No other command needs it.',
    shared: ['--file', '--chdir'],
    examples: ['init', 'init -f infra/shellform.yaml'],
    load: async () => (await import('./commands/setup.ts')).initCommand,
  },
  {
    usage: 'plan',
    summary: 'show what an apply would change, and why',
    details: 'It runs read scripts, and leaves the state as it is.',
    options: () => [
      new Option('--out <file>', 'save the plan, to apply exactly it later'),
      new Option('--destroy', 'plan to delete everything'),
      new Option('--detailed-exitcode', 'exit with 2 if there are changes or drift'),
      json('the plan as JSON').conflicts('markdown'),
      new Option('--markdown', 'print the plan as a pull-request comment'),
      new Option('--no-lock', 'do not lock the state'),
    ],
    shared: [...PLANNING, '--replace', '--update'],
    examples: ['plan', 'plan --stage production', 'plan --var replicas=3 --out prod.plan', 'plan --detailed-exitcode'],
    load: async () => (await import('./commands/plan.ts')).planCommand,
  },
  {
    usage: 'apply [plan]',
    summary: 'show the plan, ask, and make the changes',
    details: 'Given a file from "plan --out", it applies that plan and does not ask.',
    streams: true,
    options: () => [...applying(), new Option('--destroy', 'the same as the destroy command')],
    shared: [...PLANNING, '--replace', '--update', '--fail-fast'],
    examples: [
      'apply',
      'apply -y --target web',
      'apply -y --max-deletes 0',
      'apply -y --allow create,update',
      "apply --replace 'web[eu]'",
      'apply --update app',
      'apply prod.plan',
    ],
    load: async () => (await import('./commands/plan.ts')).applyCommand,
  },
  {
    usage: 'destroy',
    summary: 'delete all that is on record',
    details: 'It shows the plan and asks first. With --state it needs no spec.',
    streams: true,
    options: applying,
    shared: [...PLANNING, '--fail-fast'],
    examples: [
      'destroy',
      'destroy --target web',
      'destroy --override-guard',
      'destroy -y --state s3://bucket/preview-42',
    ],
    load: async () => (await import('./commands/plan.ts')).destroyCommand,
  },
  {
    usage: 'show [plan]',
    summary: 'print a saved plan',
    details: 'It runs no script and needs neither the spec nor the state.',
    options: () => [
      json('the plan as JSON').conflicts('markdown'),
      new Option('--markdown', 'print the plan as a pull-request comment'),
    ],
    shared: ['--chdir', '--verbose', '--no-color'],
    examples: ['show prod.plan', 'show prod.plan --markdown > comment.md'],
    load: async () => (await import('./commands/show.ts')).showPlanCommand,
  },
  {
    usage: 'reconcile',
    summary: 'plan again and again, and repair what --allow permits',
    details: 'Without --allow it only reports. It runs until it is stopped, and --timeout limits each round.',
    streams: true,
    repeats: true,
    options: () => [
      new Option('--every <duration>', 'the pause between rounds').argParser(period).default(300_000, '5m'),
      new Option('--rounds <count>', 'stop after so many rounds').argParser(positive),
      json('one JSON event a line'),
    ],
    shared: [...SELECTING, '--allow', '--max-deletes', '--fail-fast'],
    examples: ['reconcile --every 5m', 'reconcile --allow create,update --timeout 30m', 'reconcile --rounds 1 --json'],
    load: async () => (await import('./commands/reconcile.ts')).reconcileCommand,
  },
  {
    usage: 'refresh',
    summary: 'accept what read scripts see as the new baseline',
    options: () => [new Option('-y, --auto-approve', 'it never asks, but scripts pass this').hideHelp()],
    shared: SELECTING,
    examples: ['refresh', 'refresh --target web'],
    load: async () => (await import('./commands/objects.ts')).refreshCommand,
  },
  {
    usage: 'output [name]',
    summary: 'print the outputs',
    details: 'One that is asked for by name is printed bare, even if it is sensitive.',
    options: () => [json('JSON')],
    shared: [...STATE, '--show-sensitive'],
    examples: ['output', 'output url', 'output --json'],
    load: async () => (await import('./commands/state.ts')).outputCommand,
  },
  {
    usage: 'import <address> [key=value...]',
    summary: 'put an existing object on record',
    details: 'It runs read, not create. Each key=value is an output that read needs to find the object.',
    shared: READING,
    examples: ['import database', "import 'user[deploy]' id=42"],
    load: async () => (await import('./commands/objects.ts')).importCommand,
  },
  {
    usage: 'run [address] [task] [arg...]',
    summary: "run one of a resource's tasks, or list them",
    details:
      'On a block or a module it runs for every instance, and obeys rollout. It changes no record. ' +
      'Put "--" before the arguments of the task.',
    streams: true,
    options: () => [json('one JSON event a line')],
    shared: READING,
    examples: ['run', 'run web restart', "run 'web[eu]' logs -- 200"],
    load: async () => (await import('./commands/tasks.ts')).runCommand,
  },
  {
    usage: 'exec <address> [command...]',
    summary: "run a command, or a shell, where an instance's scripts run",
    details:
      'It gets the environment, files, folder and host of read. It masks nothing, takes no lock, and passes on ' +
      'the exit code. Put "--" before the command.',
    shared: STATE,
    examples: ['exec database', "exec 'web[eu]' -- df -h", 'exec database -- sh -c \'echo "$SHELLFORM_OUT_id"\''],
    load: async () => (await import('./commands/tasks.ts')).execCommand,
  },
  {
    usage: 'history [address]',
    summary: 'list past runs, newest first: who changed what, and why',
    options: () => [
      new Option('--since <duration>', 'only runs that started within this time, such as 7d').argParser(duration),
      json('JSON'),
    ],
    shared: [...STATE, '--verbose'],
    examples: ['history', "history 'web[eu]' --since 7d", 'history --json'],
    load: async () => (await import('./commands/history.ts')).historyCommand,
  },
  {
    usage: 'validate',
    summary: 'check the spec without running anything',
    details: 'It also warns of mistakes in shell scripts: their syntax, and what ShellCheck finds if it is on PATH.',
    options: () => [new Option('--strict', 'make any warning an error')],
    shared: SPEC,
    examples: ['validate', 'validate --strict', 'validate --var-file prod.yaml'],
    load: async () => (await import('./commands/validate.ts')).validateCommand,
  },
  {
    usage: 'test [path...]',
    summary: 'try a spec or a module on real objects, and destroy them again',
    details:
      'It runs each *.test.yaml under the paths, or under this folder, with a state of its own. ' +
      'It leaves alone what it did not make. The line "source: ." is a whole test file.',
    options: () => [new Option('--junit <file>', 'also write the results as JUnit XML')],
    shared: ['--chdir', '--parallelism', '--timeout', '--verbose', '--no-color'],
    examples: ['test', 'test modules/role', 'test role.test.yaml --verbose', 'test --junit report.xml'],
    load: async () => (await import('./commands/test.ts')).testCommand,
  },
  {
    usage: 'eval <expression>',
    summary: 'evaluate an expression against the state',
    options: () => [json('JSON')],
    shared: [...STATE, '--show-sensitive'],
    examples: ["eval 'vars.replicas * 2'", 'eval resources.web.outputs --json'],
    load: async () => (await import('./commands/objects.ts')).evalCommand,
  },
  {
    usage: 'graph',
    summary: 'print the dependency graph',
    options: () => [new Option('--format <format>', 'the language').choices(['mermaid', 'dot']).default('mermaid')],
    shared: SPEC,
    examples: ['graph', 'graph --format dot | dot -Tsvg > graph.svg'],
    load: async () => (await import('./commands/validate.ts')).graphCommand,
  },
  {
    usage: 'state list [address...]',
    summary: 'print the addresses on record, one a line',
    shared: STATE,
    examples: ['state list', 'state list module.net'],
    load: async () => (await import('./commands/state.ts')).listCommand,
  },
  {
    usage: 'state show <address>',
    summary: 'print the record of one instance',
    options: () => [json('JSON')],
    shared: [...STATE, '--show-sensitive'],
    examples: ['state show database', "state show 'web[eu]' --json"],
    load: async () => (await import('./commands/state.ts')).showCommand,
  },
  {
    usage: 'state rm <address...>',
    summary: 'forget instances without deleting their objects',
    shared: LOCKED,
    examples: ['state rm database', "state rm 'web[eu]' module.net"],
    load: async () => (await import('./commands/state.ts')).removeCommand,
  },
  {
    usage: 'state mv <from> <to>',
    summary: 'give an instance, a block or a module another address',
    shared: LOCKED,
    examples: ['state mv db database', "state mv web 'web[eu]'", 'state mv web module.app.web'],
    load: async () => (await import('./commands/state.ts')).moveCommand,
  },
  {
    usage: 'state pull',
    summary: 'print the whole state, decrypted and unmasked',
    shared: STATE,
    examples: ['state pull > copy.json'],
    load: async () => (await import('./commands/state.ts')).pullCommand,
  },
  {
    usage: 'state push <file>',
    summary: 'replace the state with a file',
    details: 'For the file "-" it reads standard input.',
    options: () => [new Option('--force', 'even over another lineage, a newer serial or a damaged state')],
    shared: LOCKED,
    examples: ['state push copy.json', 'state pull | shellform state push - --state s3://bucket/prod'],
    load: async () => (await import('./commands/state.ts')).pushCommand,
  },
  {
    usage: 'state claim',
    summary: 'give the records of a state that has no stage to a stage',
    details: "If the stage has no state yet, the records move there from the project's earlier state.",
    options: () => [new Option('--empty', 'start the stage with nothing, and leave the earlier state alone')],
    shared: LOCKED,
    examples: ['state claim --stage production', 'state claim --stage staging --empty'],
    load: async () => (await import('./commands/state.ts')).claimCommand,
  },
  {
    usage: 'state rekey',
    summary: 'encrypt the state, or decrypt it',
    details: 'The new passphrase comes from SHELLFORM_NEW_PASSPHRASE, and the one in use from SHELLFORM_PASSPHRASE.',
    options: () => [new Option('--decrypt', 'store it unencrypted')],
    shared: LOCKED,
    examples: ['state rekey', 'state rekey --decrypt'],
    load: async () => (await import('./commands/state.ts')).rekeyCommand,
  },
  {
    usage: 'force-unlock',
    summary: 'clear the lock of a run that is no longer there',
    options: () => [new Option('--force', 'it never asks, but scripts pass this').hideHelp()],
    shared: STATE,
    examples: ['force-unlock', 'force-unlock --state s3://bucket/prod'],
    load: async () => (await import('./commands/state.ts')).unlockCommand,
  },
  {
    usage: 'convert <dir>',
    summary: 'bring a Terraform configuration and its state across',
    details:
      'It runs no script and leaves the Terraform files as they are. It exits with 1 if anything is left to do by hand.',
    options: () => [
      new Option('--out <dir>', 'the folder to write to').makeOptionMandatory(),
      new Option('--tfstate <file>', 'the state to adopt (default: terraform.tfstate in dir)'),
      new Option('--live', 'read values from what stays in Terraform in every plan'),
      new Option('--force', 'overwrite a spec that is already there'),
    ],
    shared: ['--chdir', '--var', '--var-file', '--no-color'],
    examples: [
      'convert terraform --out infra',
      'convert . --out . --tfstate pulled.tfstate',
      'convert terraform --out infra --live',
    ],
    load: async () => (await import('./commands/convert.ts')).convertCommand,
  },
  {
    usage: 'schema',
    summary: 'print the JSON Schema of a spec',
    options: () => [new Option('--test', 'that of a test file instead')],
    shared: [],
    examples: ['schema > shellform.schema.json', 'schema --test > shellform.test.schema.json'],
    load: async () => (await import('./commands/setup.ts')).schemaCommand,
  },
  {
    usage: 'completion <shell>',
    summary: 'print the completion script for bash, zsh or fish',
    details:
      'To load it in every new shell, put eval "$(shellform completion bash)" in ~/.bashrc, or likewise in ~/.zshrc.',
    shared: [],
    examples: ['completion bash', 'completion fish > ~/.config/fish/completions/shellform.fish'],
    load: async () => (await import('./completion/answer.ts')).completionCommand,
  },
  VERSION,
];

export const GROUPS: Readonly<Record<string, string>> = { state: 'look at the state, or repair it' };

/** The words that name a command, without its arguments. */
export function nameOf({ usage }: CommandEntry): string {
  return usage.replace(/ [<[].*/, '');
}

/** The commands that take a flag. */
export function commandsWith(flag: string): string[] {
  const takes = ({ shared, options }: CommandEntry): boolean =>
    shared.includes(flag) ||
    (options?.() ?? []).some((option) => !option.hidden && [option.long, option.short].includes(flag));
  return COMMANDS.filter(takes).map(nameOf);
}
