import { expect, test } from 'vitest';
import { Project } from '../support/project.ts';

/** Each starts and ends with a word that must not show. */
const SECRETS = [
  'Tr0ub!4dor',
  'Tr0ub-päss-ç€😀É-4dor',
  "Tr0ub's''-4dor",
  'Tr0ub "a" \\n $(b) `c` +%41&<d>/*~\t\x01-4dor',
  "Tr0ub'ä\\ !4dor",
];

const python = (code) =>
  `python3 -c 'import base64, json, os, shlex, urllib.parse as u; s = os.environ["S"]; print(${code})'`;
const inBothLocales = (command) => [`LC_ALL=C ${command}`, `LC_ALL=C.UTF-8 ${command}`];

const PRINTERS = [
  ...['@uri', '@json', '@sh', '@html', '[.] | @csv', '[.] | @tsv', '@uri | @uri', '@json | @json', '@json | @uri'].map(
    (filter) => `jq -nr 'env.S | ${filter}'`,
  ),
  "jq -na 'env.S'",
  'curl -so /dev/null --libcurl - --data-urlencode "s=$S" file:///dev/null | grep POSTFIELDS',
  python(
    'json.dumps(s), json.dumps(json.dumps(s)), repr(s), ascii(s), s.encode(), u.quote(s), u.quote_plus(s), shlex.quote(s), sep="\\n"',
  ),
  ...inBothLocales(`bash -xc ': "$S" "x=$S"; printf "%q\\n" "$S"; declare -p S'`),
  ...inBothLocales(`zsh -fc 'set -x; : "$S"; printf "%q\\n" "$S"; typeset -p S'`),
  `dash -xc ': "$S"; export -p | grep "^export S="'`,
  `fish --no-config -c 'string escape -- $S; string escape --style=url -- $S; set --show S | head -2'`,
  `set -x; : "$(jq -na env.S)"; set +x`,
];

test('a secret is masked however curl, jq, Python and the shells print it', async () => {
  const create = PRINTERS.map((command, index) => `echo "printer ${index}"; ${command}`).join('\n');
  const resources = SECRETS.map((_, index) => [`r${index}`, { secrets: { S: { env: `SECRET_${index}` } }, create }]);
  const project = new Project({ resources: Object.fromEntries(resources) });
  project.env = Object.fromEntries(SECRETS.map((secret, index) => [`SECRET_${index}`, secret]));
  const { all } = await project.apply();
  const log = all.split('\n').filter((line) => /^r\d \|/.test(line));
  expect(log.filter((line) => /Tr0ub|4dor/.test(line))).toEqual([]);
  for (const index of SECRETS.keys()) {
    const own = log.filter((line) => line.startsWith(`r${index} `)).join('\n');
    const printed = own.split(/printer \d+/).slice(1);
    expect(PRINTERS.filter((_, printer) => !printed[printer].includes('(sensitive)'))).toEqual([]);
  }
});
