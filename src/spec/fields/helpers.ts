import { posix } from 'node:path';
import { type FileAccess, SCRIPT_COPY } from '../../model/files.ts';
import { LIMITS } from '../../model/limits.ts';
import { compareText, type Dict } from '../../model/util/dict.ts';
import { remember } from '../../model/util/maps.ts';
import { dictOf, text } from '../../model/util/shape.ts';
import { UNKNOWN, type Unknown } from '../../model/value.ts';
import { pathFrom } from '../paths.ts';
import { type FieldValue, given } from './field-value.ts';
import { BLOCKS_AND_DEFAULTS, type SettingField } from './kinds.ts';
import { OPTIONAL_TEXT, oneOrMore } from './schema-parts.ts';

/** All that a folder holds, less what interpreters, editors and file managers leave there. */
const CODE = ['**', '!**/__pycache__/**', '!**/node_modules/**', '!**/.DS_Store', '!**/.*.sw?', '!**/*~'];
const USE_ASSETS = 'Helpers are text, and are kept in the state. Put binary or large files under "assets".';

export const HELPERS = {
  kind: 'setting',
  in: BLOCKS_AND_DEFAULTS,
  description: 'Text files or folders of shared code. Scripts find them in $SHELLFORM_HELPERS. They are recorded.',
  schema: oneOrMore({ ...OPTIONAL_TEXT, title: 'a path' }),
  read: (value, { files }) => files && sharedHelpers(value, files),
  stored: dictOf(text),
  afterEdit: 'with-scripts',
} satisfies SettingField;

type Helpers = Dict<string> | Unknown | undefined;
const known = new WeakMap<FileAccess, Map<string, Helpers>>();

/** Instances with the same list share one object, so a large `for_each` holds the texts once. */
function sharedHelpers(helpers: FieldValue, files: FileAccess): Helpers {
  const lists = remember(known, files, () => new Map<string, Helpers>());
  const paths = helpers.items().map((item) => given(item)?.text());
  return remember(lists, JSON.stringify([helpers.origin.dir, helpers.origin.runDir, paths]), () =>
    readHelpers(helpers, files),
  );
}

/** Each file's text, by its path in `$SHELLFORM_HELPERS`. A file or folder keeps only its own name, as with `cp -R`. */
export function readHelpers(helpers: FieldValue, files: FileAccess): Helpers {
  const texts = new Map<string, string>();
  const taken = new Map<string, string>();
  let size = 0;
  for (const item of helpers.items().filter(given)) {
    const path = pathFrom(item.origin, item.filledText());
    const name = nameOf(item);
    const rival = taken.get(name) ?? path;
    if (rival !== path) item.fail(`has the same name as ${rival}`, 'Rename one, or list a folder that holds it.');
    taken.set(name, path);
    const inside = item.locating(() => files.glob(path, CODE), USE_ASSETS);
    if (inside === UNKNOWN) return UNKNOWN;
    for (const each of inside.length > 0 ? inside : ['']) {
      const content = item.locating(() => files.read(posix.join(path, each)), USE_ASSETS);
      if (content === UNKNOWN) return UNKNOWN;
      if (content === undefined) {
        return item.fail(
          `names ${path}, which does not exist`,
          'The path starts from the folder of this spec, and is no glob.',
        );
      }
      size += content.length;
      if (size > LIMITS.helperBytes) helpers.fail(`holds more than ${LIMITS.helperBytes / 2 ** 20} MiB`, USE_ASSETS);
      texts.set(posix.join(name, each), content);
    }
  }
  return texts.size > 0
    ? Object.fromEntries([...texts].sort(([left], [right]) => compareText(left, right)))
    : undefined;
}

function nameOf(item: FieldValue): string {
  const name = posix.basename(posix.normalize(item.text()));
  if (name === SCRIPT_COPY) item.fail("has the name of the script's own copy", 'Rename it.');
  return /^\.{0,2}$/.test(name) ? item.fail('names no file or folder', 'Give its name, as in lib or lib.sh.') : name;
}
