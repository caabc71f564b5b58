import { linesOf, shorten } from '../../model/util/text.ts';
import type { MaskedPlan, MaskedSummary } from '../../redaction/plan.ts';
import type { Problem } from '../../redaction/problem.ts';
import { ACTIONS, byAction, isDestructive } from '../actions.ts';
import { defuseCommands } from '../github.ts';
import { oneLine, wrap } from '../printable.ts';
import type { Block, Line } from '../text/block.ts';
import { planHeadline, planSubject } from '../text/plan.ts';
import { problemText } from '../text/problem.ts';
import { summaryDetails, summaryHeadline } from '../text/summary.ts';

interface CommentParts {
  readonly plan: MaskedPlan | undefined;
  readonly blocks: readonly Block[];
  readonly summary: MaskedSummary | undefined;
  readonly problems: readonly Problem[];
}

/** A comment holds 65,536 characters. The rest is room for a heading that a workflow adds. */
const MOST_BYTES = 64_000;
/** A code block scrolls sideways, which suits values but not sentences. */
const REMARK_WIDTH = 100;
const SHARE = { summary: 4000, problems: 12_000, destroyed: 30_000, block: 10_000, cutNotice: 200 };

/** A pull-request comment. Whatever comes from a spec or a script stands in a code block or in `<code>`. */
export function markdownComment({ plan, blocks, summary, problems }: CommentParts): string {
  const parts = [`### ${plan ? planHeadline(plan) : 'shellform failed.'}\n`];
  if (plan?.state !== undefined) parts.push(fenced('text', [planSubject(plan)], SHARE.summary));
  if (plan && plan.changes.length > 0) parts.push(table(plan));
  if (summary) {
    parts.push(`**${summaryHeadline(summary)}**\n`, fenced('text', summaryDetails(summary, false), SHARE.summary));
  }
  const errorsFirst = problems.toSorted((left, right) => left.severity.localeCompare(right.severity));
  const problemLines = errorsFirst.flatMap((problem) => [...linesOf(problemText(problem)), '']);
  parts.push(fenced('text', problemLines.slice(0, -1), SHARE.problems));
  if (plan) parts.push(destroyed(plan));
  const head = parts.filter((part) => part !== '').join('\n');
  return head + foldedBlocks(blocks, MOST_BYTES - SHARE.cutNotice - Buffer.byteLength(head));
}

function table(plan: MaskedPlan): string {
  const rows = byAction(plan.changes).map(([action, changes]) => {
    const conditional = changes.filter((change) => change.conditional).length;
    const count = conditional > 0 ? `${changes.length} (${conditional} conditional)` : changes.length;
    return `| \`${ACTIONS[action].symbol}\` ${action} | ${count} |\n`;
  });
  return `| Action | Instances |\n|---|---|\n${rows.join('')}`;
}

/** Never folded, and given room before any diff. */
function destroyed(plan: MaskedPlan): string {
  const lines = byAction(plan.changes)
    .filter(([action]) => isDestructive(action))
    .flatMap(([action, changes]) =>
      changes.map(({ address, conditional }) => `- ${conditional ? 'may ' : ''}${action} ${oneLine(address)}`),
    );
  return fenced('diff', lines, SHARE.destroyed);
}

function foldedBlocks(blocks: readonly Block[], budget: number): string {
  let text = '';
  let room = budget;
  for (const [index, block] of blocks.entries()) {
    const next = `\n${folded(block)}`;
    room -= Buffer.byteLength(next);
    if (room < 0) {
      return `${text}\n**Cut to fit: ${blocks.length - index} of ${blocks.length} entries are not shown.** Run \`shellform plan\` to see them.\n`;
    }
    text += next;
  }
  return text;
}

function folded({ symbol, verb, subject, lines }: Block): string {
  const title = escapeHtml(shorten(`${symbol} ${verb} ${subject}`.trim(), 300));
  const body = fenced('diff', lines.flatMap(diffLines), SHARE.block);
  return `<details><summary><code>${title}</code></summary>\n\n${body}\n</details>\n`;
}

/** GitHub colours a line by its first character, and knows `!` for a change. */
function diffLines({ mark, text, nested }: Line): string[] {
  const pieces = mark === '#' ? wrap(text, REMARK_WIDTH).map((piece) => piece.trimEnd()) : [text];
  return pieces.map((piece) => `${mark === '~' ? '!' : mark}${nested ? '     ' : ' '}${piece}`);
}

/** A code block of about so many bytes at most, whose fence is longer than any inside it. */
function fenced(language: string, lines: readonly string[], budget: number): string {
  if (lines.length === 0) return '';
  let body = '';
  let fence = 3;
  let bytes = 0;
  for (const [index, line] of lines.entries()) {
    const next = `${defuseCommands(shorten(line, 1000))}\n`;
    const needed = Math.max(fence, ...(next.match(/`+/g) ?? []).map((run) => run.length + 1));
    bytes += Buffer.byteLength(next);
    if (bytes + 2 * needed > budget) {
      body += `# … ${lines.length - index} more lines\n`;
      break;
    }
    body += next;
    fence = needed;
  }
  return `${'`'.repeat(fence)}${language}\n${body}${'`'.repeat(fence)}\n`;
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"#`]/g, (character) => `&#${character.charCodeAt(0)};`);
}
