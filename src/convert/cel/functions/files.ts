import { basename, dirname } from 'node:path';
import { refuse } from '../../diagnostics/refusal.ts';
import {
  binary,
  call,
  choose,
  constant,
  fixedText,
  index,
  isIdentifier,
  method,
  named,
  resolved,
  size,
  typed,
} from '../build.ts';
import { asData, asText } from '../coerce.ts';
import { interpolated } from '../interpolation.ts';
import { where } from '../loops.ts';
import { expandHome, startsWith } from '../paths.ts';
import type { Scope, Translate } from '../scope.ts';
import { bind } from '../scope.ts';
import type { Cel } from '../types.ts';
import { ANY, BOOL, itemType, listType, STRING, type Type } from '../types.ts';
import { define, scoped, type TerraformFunction } from './signature.ts';

const TEXT_SET: Type = { kind: 'set', item: STRING };

export const OTHER_HASH_HINT = 'Use a hash in hex, such as sha256. Only in a trigger does any hash convert.';

function hash(algorithm: string, name: string, scope: Scope, text: Cel): Cel {
  if (!algorithm.startsWith('base64')) return call(algorithm, STRING, withTerraformEscapes(text));
  (scope.onOtherHash ?? refuse(`shellform has no function like ${name}()`, undefined, OTHER_HASH_HINT))();
  return call('sha256', STRING, text);
}

/** Terraform's JSON escapes these characters. The data is the same, but its hash is not. */
function withTerraformEscapes(text: Cel): Cel {
  if (!text.code.startsWith('toJson(') || text.precedence !== undefined) return text;
  return [...'<>&'].reduce(
    (json, char) =>
      method(json, 'replace', STRING, constant(char), constant(`\\u00${char.charCodeAt(0).toString(16)}`)),
    text,
  );
}

const HASHES = ['md5', 'sha1', 'sha256', 'sha512', 'base64sha256', 'base64sha512'].flatMap((name) => [
  [name, scoped([STRING], (scope, text) => hash(name, name, scope, text))],
  [`file${name}`, scoped([STRING], (scope, path) => hash(name, `file${name}`, scope, scope.files.content(path, true)))],
]);

function fileset({ files }: Scope, dir: Cel, pattern: Cel): Cel {
  const all = call('fileset', TEXT_SET, files.locate(dir), pattern);
  const glob = fixedText(pattern) ?? refuse('the pattern of its fileset() is computed');
  if (glob.includes('**') || !/[*?]$/.test(glob)) return all;
  // Our patterns also take in what a matching folder holds.
  const depthOf = (path: Cel): Cel => size(method(path, 'split', ANY, constant('/')));
  return typed(
    where(all, (path) => binary(depthOf(path), '==', constant(glob.split('/').length))),
    TEXT_SET,
  );
}

function onFixedPath(name: string, path: Cel, convert: (path: string) => string): Cel {
  return constant(convert(fixedText(path) ?? refuse(`the path in its ${name}() is computed`)));
}

/** Writes a copy of the template in our syntax. Scripts use the `definition` instead: its text with the values filled in. */
function templatefile(scope: Scope & { translate: Translate }, path: Cel, values: Cel): Cel {
  const { files, translate } = scope;
  const fixed = fixedText(path) ?? refuse('the path of its template is computed');
  const template = files.templates.parsed(files.absolute(fixed));
  const { entries, type } = resolved(values);
  const render = (lookup: Scope['lookup']): Cel => asText(translate(template, { ...scope, lookup }));
  const typeOf = (name: string): Cel['type'] =>
    (type.kind === 'object' ? type.fields.get(name) : itemType(type)) ?? refuse(`its template is not given "${name}"`);
  const definition =
    entries && asText(translate(template, bind({ ...scope, lookup: (name) => named(name, typeOf(name)) }, entries)));
  if (definition && ![...entries.keys()].every(isIdentifier)) return definition;
  const text = interpolated(render((name) => named(name, typeOf(name))));
  const written = files.templates.add(basename(fixed).replace(/\.tftpl$/, ''), text);
  return { ...call('template', STRING, constant(files.fromSpec(written)), asData(values)), definition };
}

export const FILE_FUNCTIONS: Record<string, TerraformFunction> = {
  ...Object.fromEntries(HASHES),
  file: scoped([STRING], ({ files }, path) => files.content(path, false)),
  filebase64: scoped([STRING], ({ files }, path) => call('base64', STRING, files.content(path, true))),
  fileexists: scoped([STRING], ({ files }, path) => call('fileExists', BOOL, files.locate(path))),
  fileset: scoped([STRING, STRING], fileset),
  templatefile: scoped([STRING, ANY], templatefile),
  abspath: scoped([STRING], ({ files }, path) => onFixedPath('abspath', path, (fixed) => files.absolute(fixed))),
  dirname: define([STRING], (path) => onFixedPath('dirname', path, dirname)),
  basename: define([STRING], (path) => {
    if (fixedText(path) !== undefined) return onFixedPath('basename', path, basename);
    const names = method(path, 'split', listType(STRING), constant('/'));
    const filled = where(names, (name) => binary(name, '!=', constant('')));
    return index(call('reverse', names.type, filled), constant(0));
  }),
  pathexpand: define([STRING], (path) => {
    const fixed = fixedText(path);
    return choose(
      fixed === undefined ? startsWith(path, '~') : constant(fixed.startsWith('~')),
      expandHome(path),
      path,
    );
  }),
};
