import { basename, posix } from 'node:path';
import {
  binary,
  call,
  choose,
  constant,
  fixedText,
  isIdentifier,
  itemAt,
  method,
  named,
  resolved,
  size,
  typed,
} from '../cel/build.ts';
import { asData, asText, concatenate, interpolated } from '../cel/coerce.ts';
import { where, withName } from '../cel/loops.ts';
import { expandHome, OTHER_HASH_HINT, startsWith } from '../cel/paths.ts';
import { bind, type TerraformScope, type Translate } from '../cel/scope.ts';
import { ANY, BOOL, type Cel, itemType, listType, STRING, type Type } from '../cel/types.ts';
import { attempt, refuse } from '../diagnostics/refusal.ts';
import { define, scoped, type TerraformFunction } from './signature.ts';

const TEXT_SET: Type = { kind: 'set', item: STRING };

function hash(algorithm: string, name: string, scope: TerraformScope, text: Cel): Cel {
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

/** Only `fileSha256` reads any file byte for byte. Other hashes are taken of its text, where that is the same. */
function fileHash(algorithm: string, scope: TerraformScope, path: Cel): Cel {
  const { files, onOtherHash } = scope;
  const sha256 = call('fileSha256', STRING, files.locate(path));
  if (algorithm === 'sha256') return sha256;
  const content = attempt(() => files.content(path, true));
  const isExact = content.value?.file && !algorithm.startsWith('base64');
  if (isExact || !onOtherHash) return hash(algorithm, `file${algorithm}`, scope, files.content(path, true));
  onOtherHash();
  return sha256;
}

const HASHES = ['md5', 'sha1', 'sha256', 'sha512', 'base64sha256', 'base64sha512'].flatMap((name) => [
  [name, scoped([STRING], (scope, text) => hash(name, name, scope, text))],
  [`file${name}`, scoped([STRING], (scope, path) => fileHash(name, scope, path))],
]);

function fileset({ files }: TerraformScope, dir: Cel, pattern: Cel): Cel {
  const all = call('fileset', TEXT_SET, files.locate(dir), pattern);
  const glob = fixedText(pattern);
  if (glob !== undefined && (glob.includes('**') || /\.\w+$/.test(glob))) return all;
  // Our patterns also take in what a matching folder holds.
  const depthOf = (path: Cel): Cel => size(method(path, 'split', ANY, constant('/')));
  const isMatch = (path: Cel): Cel =>
    glob === undefined
      ? binary(method(pattern, 'contains', BOOL, constant('**')), '||', binary(depthOf(path), '==', depthOf(pattern)))
      : binary(depthOf(path), '==', constant(glob.split('/').length));
  return typed(where(all, isMatch), TEXT_SET);
}

function cleanPath(path: Cel): Cel {
  return call('cleanPath', STRING, path);
}

function abspath({ files }: TerraformScope, path: Cel): Cel {
  const fixed = fixedText(path);
  if (fixed !== undefined) return constant(files.absolute(fixed));
  return cleanPath(
    withName(path, 'given', (given) =>
      choose(startsWith(given, '/'), given, concatenate([constant(`${files.absolute('.')}/`), given])),
    ),
  );
}

function dirname(path: Cel): Cel {
  const fixed = fixedText(path)?.replace(/[^/]*$/, '');
  if (fixed !== undefined) return constant(posix.normalize(fixed).replace(/(?<=.)\/$/s, ''));
  return cleanPath(method(path, 'replaceMatches', STRING, constant('[^/]*$'), constant('')));
}

/** Writes a copy of the template in our syntax. Scripts use the `definition` instead: its text with the values filled in. */
function templatefile(scope: TerraformScope & { translate: Translate }, path: Cel, values: Cel): Cel {
  const { files, translate } = scope;
  const fixed = fixedText(path) ?? refuse('the path of its template is computed');
  const template = files.templates.parsed(files.absolute(fixed));
  const { entries, type } = resolved(values);
  const typeOf = (name: string): Type =>
    (type.kind === 'object' ? type.fields.get(name) : itemType(type)) ?? refuse(`its template is not given "${name}"`);
  const inTemplate: TerraformScope = { ...scope, lookup: (name) => named(name, typeOf(name)) };
  const definition = entries && asText(translate(template, bind(inTemplate, entries)));
  if (definition && ![...entries.keys()].every(isIdentifier)) return definition;
  const text = interpolated(asText(translate(template, inTemplate)));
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
  abspath: scoped([STRING], abspath),
  dirname: define([STRING], dirname),
  basename: define([STRING], (path) => {
    const fixed = fixedText(path);
    if (fixed !== undefined) return constant(basename(fixed));
    const names = method(path, 'split', listType(STRING), constant('/'));
    const filled = where(names, (name) => binary(name, '!=', constant('')));
    return itemAt(call('reverse', names.type, filled), 0);
  }),
  pathexpand: define([STRING], (path) => {
    const fixed = fixedText(path);
    const isUnderHome = fixed === undefined ? startsWith(path, '~') : constant(fixed.startsWith('~'));
    return choose(isUnderHome, expandHome(path), path);
  }),
};
