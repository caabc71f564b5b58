import type { ErrorObject, ValidateFunction } from 'ajv';
import type { Diagnostic } from '../../model/diagnostic.ts';
import { didYouMean } from '../../model/util/suggest.ts';
import { describeType } from '../../model/value.ts';
import type { YamlEntry, YamlNode } from '../../yaml/parse.ts';
import { hintForKey } from '../fields/hints.ts';
import type { Schema } from '../fields/schema-parts.ts';

export interface SchemaFindings {
  readonly problems: readonly Diagnostic[];
  /** Nodes that hold one of the problems, so that later checks do not repeat it. */
  readonly faulty: ReadonlySet<YamlNode>;
}

/** Checks a file against a compiled schema, and puts ajv's findings in plain words. */
export function checkAgainstSchema(root: YamlNode, validate: ValidateFunction, noun = 'A spec'): SchemaFindings {
  const faulty = new Set<YamlNode>();
  const problems: Diagnostic[] = [];
  if (validate(toData(root))) return { problems, faulty };
  for (const error of validate.errors ?? []) {
    // ajv adds this one as a summary of the error before it.
    if (error.keyword === 'propertyNames') continue;
    const steps = error.instancePath.split('/').slice(1).map(unescapePointer);
    let entry: YamlEntry = { node: root, keyLocation: { ...root.location, end: root.location.start } };
    for (const step of steps) {
      entry = child(entry, step);
      faulty.add(entry.node);
    }
    problems.push(explain(error, entry, steps, noun));
  }
  return { problems, faulty };
}

function toData(node: YamlNode): unknown {
  if (node.kind === 'scalar') return typeof node.value === 'bigint' ? Number(node.value) : node.value;
  if (node.kind === 'list') return node.items.map(toData);
  // With no prototype, `__proto__` and `constructor` are keys like any other.
  const data: Record<string, unknown> = Object.create(null);
  for (const [key, entry] of node.entries) data[key] = toData(entry.node);
  return data;
}

function unescapePointer(step: string): string {
  return step.replaceAll('~1', '/').replaceAll('~0', '~');
}

function child(parent: YamlEntry, step: string): YamlEntry {
  const { node } = parent;
  if (node.kind === 'map') return node.entries.get(step) ?? parent;
  const item = node.kind === 'list' ? node.items[Number(step)] : undefined;
  return item ? { node: item, keyLocation: item.location } : parent;
}

function explain(error: ErrorObject, entry: YamlEntry, steps: readonly string[], noun: string): Diagnostic {
  const schema: Schema = error.parentSchema ?? {};
  const subject = steps.length === 0 ? noun : steps.join('.');
  if (error.propertyName !== undefined) {
    return {
      message: `${JSON.stringify(error.propertyName)} is not a valid name.`,
      hint: `A name must be ${schema.title}.`,
      location: child(entry, error.propertyName).keyLocation,
    };
  }
  if (error.keyword === 'additionalProperties') {
    const key: string = error.params.additionalProperty;
    return {
      message: `Unknown key ${JSON.stringify(key)}${steps.length === 0 ? '' : ` in ${subject}`}.`,
      hint: hintForKey(key, Object.keys(schema.properties ?? {})),
      location: child(entry, key).keyLocation,
    };
  }
  if (error.keyword === 'required') {
    const key: string = error.params.missingProperty;
    const hint = `Add "${key}". ${schema.properties?.[key]?.description}`;
    return { message: `${subject} has no "${key}".`, hint, location: entry.keyLocation };
  }
  return wrongValue(error, schema, entry, subject);
}

function wrongValue(error: ErrorObject, schema: Schema, { node, keyLocation }: YamlEntry, subject: string): Diagnostic {
  const isEmpty = node.kind === 'scalar' && node.value === null;
  const kind = node.kind === 'scalar' ? describeType(node.value) : `a ${node.kind}`;
  const found = error.keyword === 'type' ? `, but it is ${isEmpty ? 'empty' : kind}` : '';
  const choices = [schema.enum ?? schema.examples ?? []].flat().map(String);
  const suggestion = typeof error.data === 'string' ? didYouMean(error.data, choices) : undefined;
  return {
    message: `${subject} must be ${schema.title}${found}.`,
    hint: suggestion ?? `Write ${schema.title} here.`,
    location: node.kind === 'scalar' && !isEmpty ? node.location : keyLocation,
  };
}
