import type { ChalkInstance } from 'chalk';
import { plural } from '../../model/util/text.ts';
import type { MaskedPlan } from '../../redaction/plan.ts';
import { byAction, type Tone } from '../actions.ts';
import { oneLine, wrap } from '../printable.ts';
import type { Block, Line } from './block.ts';

const NARROWEST = 12;

const TONES: Readonly<Record<Line['mark'], Tone | undefined>> = {
  '+': 'green',
  '-': 'red',
  '~': 'yellow',
  '#': 'dim',
  ' ': undefined,
};

/** `columns` is the terminal's width. Long lines wrap within their indent, so none can pose as a heading. */
export function planText(plan: MaskedPlan, blocks: readonly Block[], chalk: ChalkInstance, columns: number): string {
  const headline = wrap(planHeadline(plan), Math.max(NARROWEST, columns)).join('\n');
  const subject = plan.state === undefined ? '' : `${planSubject(plan)}\n`;
  return [...blocks.map((block) => blockText(block, chalk, columns)), `${subject}${chalk.bold(headline)}\n`].join('\n');
}

function blockText({ symbol, tone, verb, subject, lines }: Block, chalk: ChalkInstance, columns: number): string {
  const heading = symbol
    ? `${chalk[tone](`${symbol.padStart(3)} ${verb}`)} ${chalk.bold(subject)}`
    : chalk.bold(`${verb}:`);
  return `${heading}\n${lines.map((line) => lineText(line, symbol ? 6 : 2, chalk, columns)).join('')}`;
}

function lineText({ mark, text, nested }: Line, margin: number, chalk: ChalkInstance, columns: number): string {
  const tone = TONES[mark];
  const paint = (part: string): string => (tone ? chalk[tone](part) : part);
  const indent = ' '.repeat(nested ? margin + 4 : margin);
  const pieces = wrap(text, Math.max(NARROWEST, columns - indent.length - 4));
  const painted = nested || mark === '#' ? pieces.map(paint) : pieces;
  return `${indent}${paint(mark)} ${painted.join(`\n${indent}    `)}\n`;
}

/** Which state and stage the plan is for. */
export function planSubject({ state = '', stage }: MaskedPlan): string {
  return oneLine(`${stage === undefined ? '' : `Stage: ${stage}. `}State: ${state}`);
}

/** The plan in one line. */
export function planHeadline(plan: MaskedPlan): string {
  const notices = plan.notices.length > 0 ? ` ${plural(plan.notices.length, 'notice')}.` : '';
  const errors = plural(plan.errors.length, 'error');
  if (!plan.hasChanges) return plan.errors.length > 0 ? `Planning failed with ${errors}.` : `No changes.${notices}`;
  const outputs = plan.outputs.filter((output) => output.changed).length;
  const counts = [
    ...byAction(plan.changes).flatMap(([action, changes]) => {
      const conditional = changes.filter((change) => change.conditional).length;
      return [`${changes.length - conditional} to ${action}`, `${conditional} may ${action}`];
    }),
    `${plan.deferred.length} deferred`,
    `${plural(outputs, 'output')} to change`,
    `${plan.skipped.length} skipped`,
    `${plan.unchanged} unchanged`,
  ];
  const refusal = plan.errors.length > 0 ? ` It cannot be applied: ${errors}.` : '';
  return `Plan: ${counts.filter((count) => !count.startsWith('0 ')).join(', ')}.${notices}${refusal}`;
}
