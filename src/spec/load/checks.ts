// Reads `assert`, and the keys that are evaluated before any plan: `guard` and `state`.
import type { YamlNode } from '../../yaml/parse.ts';
import { distinctNeeds } from '../check/graph.ts';
import type { Assertion, Term } from '../declarations.ts';
import { referencesOf } from '../evaluate/terms.ts';
import { childOf, type SpecParser } from './parser.ts';

export function readAssertions(parser: SpecParser, parent: YamlNode, hasEach: boolean): Assertion[] {
  const node = childOf(parent, 'assert');
  return (node?.kind === 'list' ? node.items : [node]).flatMap((item) => {
    const [that, message] = ['that', 'message']
      .map((key) => childOf(item, key))
      .map((each) => each && parser.formula(each, hasEach));
    if (!that || !message) return [];
    return { that: that.term, message: message.term, needs: distinctNeeds([...that.needs, ...message.needs]) };
  });
}

const KNOWN_AT_THE_START: readonly string[] = ['vars', 'env', 'stage'];

export function readGuard(parser: SpecParser, parent: YamlNode): Term | undefined {
  const hint = 'Use only vars, env and stage: a guard is fixed before anything is planned.';
  return readBeforePlanning(parser, parent, 'guard', hint);
}

export function readState(parser: SpecParser, parent: YamlNode): Term | undefined {
  const hint = 'Use only vars and env, or stage.name: the state is opened before the rest is evaluated.';
  return readBeforePlanning(parser, parent, 'state', hint);
}

function readBeforePlanning(parser: SpecParser, parent: YamlNode, key: string, hint: string): Term | undefined {
  const node = childOf(parent, key);
  if (!node) return undefined;
  const { term } = parser.formula(node, true);
  for (const { root, location } of referencesOf(term)) {
    if (!KNOWN_AT_THE_START.includes(root)) parser.report(`"${key}" cannot use "${root}".`, hint, location);
  }
  return term;
}
