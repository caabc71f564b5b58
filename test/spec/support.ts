import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import picomatch from 'picomatch';
import { stringify } from 'yaml';
import { lineAndColumn, UserError } from '../../src/model/diagnostic.ts';
import { loadSpec } from '../../src/spec/load/load.ts';

const asText = (content) => (typeof content === 'string' ? content : stringify(content, { lineWidth: 0 }));

/** Files held in memory. Each is text, or an object to write as YAML. */
export function memoryFiles(contents = {}) {
  const texts = new Map(Object.entries(contents).map(([path, content]) => [path, asText(content)]));
  return {
    read: (path) => texts.get(path),
    exists: (path) => [...texts.keys()].some((each) => each === path || each.startsWith(`${path}/`)),
    hash: (path) => createHash('sha256').update(texts.get(path)).digest('hex'),
    glob: (dir, patterns) =>
      [...texts.keys()]
        .map((path) => posix.relative(dir, path))
        .filter((path) => picomatch.isMatch(path, patterns))
        .sort(),
  };
}

export function load(spec, files = {}) {
  return loadSpec('shellform.yaml', memoryFiles({ 'shellform.yaml': spec, ...files }), (path) => path);
}

export function place(location) {
  const { line, column } = lineAndColumn(location);
  return `${location.file.name}:${line}:${column}`;
}

/** The diagnostics that an action throws, each with its place as `at` and the text there as `source`. */
export function thrownBy(action) {
  try {
    action();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return error.diagnostics.map(({ location, ...rest }) =>
      location
        ? { ...rest, at: place(location), source: location.file.text.slice(location.start, location.end) }
        : rest,
    );
  }
  throw new Error('Expected a UserError');
}

export function errorsOf(spec, files = {}) {
  return thrownBy(() => load(spec, files));
}

/** A scope whose names are given as `{vars: {name: value}}`. */
export function scopeOf(roots = {}, { dir = '.', files = memoryFiles() } = {}) {
  return {
    dir,
    files,
    lookup: (root, name) => roots[root]?.[name],
    names: (root) => Object.keys(roots[root] ?? {}),
  };
}

export function needsOf({ needs }) {
  return needs.map((need) => `${need.kind} ${need.module ? `${need.module}.` : ''}${need.name}`).sort();
}
