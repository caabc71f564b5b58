// The results as Markdown. `find(case, tool, phase)` gives `{seconds, memory, once}`, `{note}` or nothing.
import { PHASES } from './cases.js';

const against = (work, phase, peer) => [
  [work, 'shellform', phase],
  [work, peer, phase],
];
const growth = (large, small, phase) => [
  [large, 'shellform', phase],
  [small, 'shellform', phase],
];

const RATIOS = [
  ['apply of 1,000, against OpenTofu', against('1000', 'apply', 'tofu')],
  ['apply of 1,000, against `xargs`', against('1000', 'apply', 'xargs')],
  ['apply of 100, against OpenTofu', against('100', 'apply', 'tofu')],
  ['no-change plan of 1,000, against OpenTofu', against('1000', 'plan', 'tofu')],
  ['plan of 1 resource, against `node -e 0`', against('1', 'plan', 'node')],
  ['apply of 10,000, against 1,000', growth('10000', '1000', 'apply')],
  ['plan of 10,000, against 1,000', growth('10000', '1000', 'plan')],
  ['apply of a `for_each` of 100,000, against 10,000', growth('for_each-100000', 'for_each-10000', 'apply')],
  ['plan of a `for_each` of 100,000, against 10,000', growth('for_each-100000', 'for_each-10000', 'plan')],
];

function table(head, rows) {
  return [head, head.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function timeCell({ seconds, once }) {
  return `${seconds < 1 ? `${Math.round(seconds * 1000)} ms` : `${seconds.toPrecision(3)} s`}${once ? ' †' : ''}`;
}

function memoryCell({ memory }) {
  return memory ? `${Math.round(memory.rss)} / ${Math.round(memory.pss)}` : 'not measured';
}

function resultTable(cases, tools, find, cell) {
  const show = (result) => (result ? (result.note ?? cell(result)) : '–');
  const rows = cases.flatMap(({ name, title }) =>
    PHASES.map((phase, at) => [at ? '' : title, phase, ...tools.map((tool) => show(find(name, tool.name, phase)))]),
  );
  return table(['Case', 'Command', ...tools.map(({ title }) => title)], rows);
}

/** The ratios of which both sides were measured. */
export function ratioRows(find) {
  return RATIOS.flatMap(([work, [top, bottom]]) => {
    const ratio = find(...top)?.seconds / find(...bottom)?.seconds;
    return Number.isNaN(ratio) ? [] : [[work, `${ratio.toFixed(2)}×`]];
  });
}

export function report(setting, cases, tools, find) {
  const deployers = tools.filter(({ name }) => name !== 'xargs' && name !== 'node');
  const ratios = ratioRows(find);
  return [
    setting,
    ...(ratios.length > 0 ? ['### Ratios', table(['Work', 'Ratio of times'], ratios)] : []),
    '### Time',
    resultTable(cases, tools, find, timeCell),
    '† One run, not a median. – The tool is not given this work.',
    '### Peak memory',
    'In MiB: the RSS of the main process / the PSS of the whole process tree.',
    resultTable(cases, deployers, find, memoryCell),
  ].join('\n\n');
}
