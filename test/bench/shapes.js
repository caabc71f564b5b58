// Four ordinary kinds of spec whose cost could grow faster than their work. `files` gives a project of some size.
const keysOf = (count) => Array.from({ length: count }, (_, index) => `k${index}`);
const spec = (content) => JSON.stringify(content, null, 1);
const SCRIPTS = { create: 'true', delete: 'true' };

export const SHAPES = [
  {
    name: 'modules',
    title: 'two module calls linked by key',
    unit: 'keys',
    size: 100,
    files: (size) => ({
      'shellform.yaml': spec({
        locals: { keys: keysOf(size) },
        modules: {
          first: { source: './unit', for_each: '${{ locals.keys }}' },
          second: {
            source: './unit',
            for_each: '${{ locals.keys }}',
            vars: { input: '${{ modules.first[each.key].outputs.id }}' },
          },
        },
      }),
      'unit/shellform.yaml': spec({
        vars: { input: '' },
        resources: { it: { ...SCRIPTS, environment: { INPUT: '${{ vars.input }}' } } },
        outputs: { id: '${{ resources.it.id }}' },
      }),
    }),
  },
  {
    name: 'watch',
    title: '100 instances that watch the same files',
    unit: 'files',
    size: 2000,
    files: (size) => ({
      'shellform.yaml': spec({ resources: { all: { ...SCRIPTS, for_each: keysOf(100), watch: 'site/**' } } }),
      ...Object.fromEntries(keysOf(size).map((key, index) => [`site/${index % 100}/${key}.html`, key])),
    }),
  },
  {
    name: 'sensitive',
    title: 'a sensitive result',
    unit: 'keys',
    size: 1000,
    files: (size) => ({
      'shellform.yaml': spec({
        resources: { vault: { ...SCRIPTS, create: 'cat result >&3', read: 'cat result >&3', sensitive: true } },
      }),
      result: spec(Object.fromEntries(keysOf(size).map((key) => [key, `the-secret-of-${key}`]))),
    }),
  },
  {
    name: 'script',
    title: 'a script of 100 KiB',
    unit: 'instances',
    size: 100,
    files: (size) => ({
      'shellform.yaml': spec({
        resources: {
          all: { ...SCRIPTS, for_each: keysOf(size), create: `exit\n${`#${'-'.repeat(62)}\n`.repeat(1600)}` },
        },
      }),
    }),
  },
];
