// One test file from setup to teardown.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Planned } from '../../engine/plan/planned.ts';
import type { Run } from '../../engine/run.ts';
import { CLOCK_TICK_MS } from '../../engine/testing/checked-operations.ts';
import { type Expected, mismatches, unsettled } from '../../engine/testing/expectations.ts';
import { type Check, type Finding, isFinding } from '../../engine/testing/findings.ts';
import { TestNotes } from '../../engine/testing/notes.ts';
import { codeOf, type Diagnostic, diagnosticsOf, UserError, withoutRepeats } from '../../model/diagnostic.ts';
import type { Result, ScriptName } from '../../model/record.ts';
import { fromJson, UNKNOWN, type Value } from '../../model/value.ts';
import { monotonicNow } from '../../platform/machine.ts';
import type { Literal } from '../../spec/load/parser.ts';
import { unlessFailed } from '../../spec/problems.ts';
import type { TestStep } from '../../spec/test-file/load.ts';
import { type Context, explain } from '../context.ts';
import { hasAlways, withoutAlways } from '../project/always.ts';
import type { LocatedProject } from '../project/locate.ts';
import { withRun } from '../session.ts';
import { describe, type PartResult } from './report.ts';
import { checkedApply, checkedPlan, dropDeletesOfOthers, inputsUnder, refuseTakenNames } from './rounds.ts';
import { runTestScript, type TestScriptName } from './scripts.ts';
import { checkNames, loadSubject, projectAt, type Subject } from './subject.ts';

export class Scenario {
  readonly notes = new TestNotes();
  /** The instances on record when the state was last closed, less those that are not the test's. */
  remaining: readonly string[] = [];
  readonly #subject: Subject;
  readonly #values: Map<string, Value>;
  readonly #report: (part: PartResult) => void;
  /** The script behind each job that is running or has failed. */
  readonly #scripts = new Map<number, ScriptName>();
  #context: Context;
  /** The last one that reached an apply. */
  #project: LocatedProject;
  #setup: Result | undefined;
  #steps = 0;
  #destroyFailed = false;
  /** Some `read` has written a result, which could hold the time. */
  #mayReportTime = false;

  /** Throws if the test does not fit its source. */
  constructor(subject: Subject, report: (part: PartResult) => void) {
    const { context } = subject;
    const { view } = context;
    this.#values = new Map([...subject.values, ['setup', subject.test.setup ? UNKNOWN : null]]);
    this.#subject = { ...subject, values: this.#values };
    this.#report = report;
    this.#project = loadSubject(subject);
    checkNames(subject.test, this.#project.configuration.spec.root);
    const emit: typeof view.emit = (event) => {
      if (event.type === 'script-started' && event.script !== 'task') this.#scripts.set(event.job, event.script);
      else if (event.type === 'script-finished' && event.ok) this.#scripts.delete(event.job);
      else if (event.type === 'script-log' && event.text.includes('SHELLFORM_OUT_'))
        this.notes.missedOutputs.add(event.job);
      view.emit(event);
    };
    this.#context = { ...context, view: { ...view, emit } };
  }

  async run(): Promise<void> {
    const { teardown } = this.#subject.test;
    const { stop, kill = new AbortController().signal } = this.#context;
    await this.#runChecks();
    // A first interrupt ends the test but not its clean-up. A second ends that too.
    this.#context = { ...this.#context, stop: kill };
    if (this.remaining.length > 0 && (stop.aborted || !this.#destroyFailed) && !kill.aborted) {
      await this.#part('clean-up', 'the destroy succeeds', () => this.#destroy(true));
    }
    if (teardown && !kill.aborted) await this.#part('teardown', undefined, () => this.#script('teardown', teardown));
    if (this.remaining.length === 0) return;
    this.#context = { ...this.#context, stop: new AbortController().signal };
    await this.#open(this.#project, (run) => dropDeletesOfOthers(run, this.notes));
  }

  async #runChecks(): Promise<void> {
    const { setup, steps } = this.#subject.test;
    const parts: (readonly [string, Check | undefined, () => Promise<void>])[] = [
      ...(setup ? [['setup', undefined, () => this.#script('setup', setup)] as const] : []),
      ['first apply', 'the apply succeeds', () => this.#firstApply()],
      ...steps.map((step, index) => [`step ${index + 1}`, 'the apply succeeds', () => this.#step(step)] as const),
      ['destroy', 'the destroy succeeds', () => this.#destroy(false)],
      ['second apply', 'everything can be made again', () => this.#secondApply()],
      ['second destroy', 'the destroy succeeds', () => this.#destroy(false)],
    ];
    for (const [name, check, work] of parts) {
      if (this.#context.stop.aborted || !(await this.#part(name, check, work))) return;
    }
  }

  async #firstApply(): Promise<void> {
    await this.#apply(0);
    if (this.#mayReportTime) await sleep(CLOCK_TICK_MS);
    await this.#checkSettled(0);
  }

  /** It takes the first vars, since a later step's may make sense only as a change. */
  async #secondApply(): Promise<void> {
    this.#steps = 0;
    await this.#apply(0, { looksAhead: false });
    await this.#checkSettled(0);
  }

  async #step(step: TestStep): Promise<void> {
    if (step.before) await this.#script('before', step.before, this.#steps + 1);
    const steps = ++this.#steps;
    if (step.fails) await this.#expectFailure(step, () => this.#apply(steps, { step }));
    else await this.#apply(steps, { step });
    if (!step.fails) await this.#checkSettled(steps);
    if (step.check) await this.#script('check', step.check);
  }

  async #expectFailure({ fails, location }: TestStep, work: () => Promise<void>): Promise<void> {
    const problems = await work().then(() => undefined, diagnosticsOf);
    const isOtherTrouble = problems?.some(isFinding) || this.notes.failures.length > 0 || this.#context.stop.aborted;
    if (isOtherTrouble) throw new UserError(problems ?? []);
    if (problems?.some((problem) => codeOf(problem) === fails)) return;
    const outcome = problems ? `failed with ${[...new Set(problems.map(codeOf))].join(' and ')}` : 'succeeded';
    const finding: Finding = {
      check: 'the step fails as expected',
      message: `The step should fail with ${fails}, but it ${outcome}.`,
      hint: 'Make the spec refuse this, or correct "fails".',
      location,
    };
    throw new UserError([finding, ...(problems ?? [])]);
  }

  async #apply(
    steps: number,
    { step, looksAhead = true }: { step?: TestStep; looksAhead?: boolean } = {},
  ): Promise<void> {
    const { notes } = this;
    const project = projectAt(this.#subject, steps);
    const later = this.#subject.test.steps.flatMap(({ vars }, index) =>
      looksAhead && index >= steps && vars.size > 0
        ? (unlessFailed(() => projectAt(this.#subject, index + 1)) ?? [])
        : [],
    );
    await this.#open(project, async (run) => {
      await refuseTakenNames(run, project, notes);
      const planned = await checkedPlan(run);
      await this.#context.view.plan(planned.plan);
      notes.warnings.push(...planned.plan.warnings);
      const expected = step && (await expectedOf(run, project, planned, step));
      throwAny(expected ? mismatches(planned, expected) : []);
      this.#project = project;
      const { done } = await checkedApply(run, planned, {
        notes,
        laterInputs: inputsUnder(run, later),
        byRecord: false,
      });
      this.#mayReportTime = [...run.state.current.resources.values()].some(({ baseline }) => baseline?.text);
      throwAny(expected ? mismatches(planned, expected, done) : []);
    });
  }

  #checkSettled(steps: number): Promise<void> {
    return this.#open(withoutAlways(projectAt(this.#subject, steps)), async (run) =>
      throwAny(unsettled(await checkedPlan(run))),
    );
  }

  /** Each delete has its own `read`, so one that fails cannot hold up the rest. The notes tell whether a failed instance is the test's. */
  #destroy(byRecord: boolean): Promise<void> {
    return this.#open(this.#project, async (run) => {
      this.#destroyFailed = true;
      const planned = await checkedPlan(run, { destroy: true, refresh: false, deleteFailed: true });
      await checkedApply(run, planned, { notes: this.notes, laterInputs: async () => [], byRecord });
      this.#destroyFailed = false;
    });
  }

  #script(name: TestScriptName, { text, location }: Literal, steps = this.#steps): Promise<void> {
    return this.#open(this.#project, async (run) => {
      const script = { name, text, steps, outputs: this.#setup?.outputs };
      const { failure, number, result = { text: '', outputs: {} } } = await runTestScript(run, this.#subject, script);
      if (name === 'setup') {
        // Even after a failure, since teardown needs to know what was started.
        this.#setup = result;
        this.#values.set('setup', fromJson({ text: result.text, outputs: result.outputs }));
      }
      this.#scripts.delete(number);
      if (failure)
        throw new UserError({
          message: `The ${name} script ${failure}.`,
          location,
          job: number,
          code: 'script_failed',
        });
    });
  }

  #open(project: LocatedProject, use: (run: Run) => Promise<void>): Promise<void> {
    return withRun(this.#context, project, { access: 'write' }, (run) =>
      use(run).finally(() => {
        const records = [...run.state.current.resources];
        this.remaining = records.flatMap(([address, { id }]) => (this.notes.imported.has(id) ? [] : address));
      }),
    );
  }

  /** True if it passed. One that is interrupted without an error is not reported. */
  async #part(name: string, check: Check | undefined, work: () => Promise<void>): Promise<boolean> {
    const startedAt = monotonicNow();
    const thrown = await work().then(
      () => undefined,
      (error: unknown) => explain(error, this.#context.machine.variables),
    );
    const described = (problems: readonly Diagnostic[], during?: Check): Diagnostic[] =>
      withoutRepeats(problems).map((problem) => {
        const ran = this.#scripts.get(problem.job ?? -1);
        const isTestScript = problem.job !== undefined && ran === undefined;
        return describe(problem, isTestScript ? undefined : during, ran, this.#project.configuration.spec.root);
      });
    const errors = described([...this.notes.failures.splice(0), ...(thrown ?? [])], check);
    const warnings = described(this.notes.warnings.splice(0));
    if (!thrown || errors.length + warnings.length > 0)
      this.#report({ name, errors, warnings, elapsedMs: monotonicNow() - startedAt });
    return !thrown && errors.length === 0;
  }
}

async function expectedOf(
  run: Run,
  project: LocatedProject,
  { plan }: Planned,
  { expect, location }: TestStep,
): Promise<Expected | undefined> {
  if (!expect) return undefined;
  const excused = new Set<string>();
  if (hasAlways(project.configuration.spec.root)) {
    const others = await checkedPlan({ ...run, configuration: withoutAlways(project).configuration });
    const changing = new Set(others.plan.changes.map(({ address }) => address));
    for (const { address } of plan.changes) if (!changing.has(address)) excused.add(address);
  }
  return { expect, location, excused };
}

function throwAny(findings: readonly Finding[]): void {
  if (findings.length > 0) throw new UserError(findings);
}
