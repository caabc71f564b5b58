import { expect, test } from 'vitest';
import { FUNCTION_NAMES } from '../../src/convert/translate/call.ts';
import { Terraform } from './support.ts';

const DECLARATIONS = `
variable "text" { default = "Hello, wörld" }
variable "digits" {
  type    = string
  default = 42
}
variable "count-of" { default = 7 }
variable "yes" {
  type    = bool
  default = "true"
}
variable "nothing" {
  type    = string
  default = null
}
variable "names" {
  type    = list(string)
  default = ["b", "a", "", 10, "a"]
}
variable "tags" {
  type    = set(string)
  default = ["z", "y", "z"]
}
variable "ports" { default = { web = 80, db = 5432, "in" = 1, constructor = 2 } }
variable "users" {
  type = list(object({ name = string, team = optional(string, "core"), keys = optional(list(string), []), age = optional(number) }))
  default = [{ name = "ann", keys = ["k1", "k2"] }, { name = "bo", team = "web", age = "31" }, { name = "cy" }]
}
locals {
  parsed  = jsondecode(jsonencode({ list = [3, 1, 2], map = { b = 1, a = [true, null] }, one = { x = 1 } }))
  by-name = { for user in var.users : user.name => user }
}
resource "terraform_data" "many" {
  count = 12
  input = "n\${count.index}"
}
resource "terraform_data" "off" { count = var.yes ? 0 : 1 }
resource "terraform_data" "on" {
  count = var.yes ? 1 : 0
  input = { deep = [count.index] }
}
resource "terraform_data" "keyed" {
  for_each         = local.by-name
  triggers_replace = { team = each.value.team }
}
module "typed" {
  source  = "./typed"
  number  = var.digits
  text    = var.count-of
  set     = var.names
  objects = { for name in var.tags : name => { id = length(name) } }
  kept    = var.nothing
  filled  = var.nothing
}
module "counted" {
  source  = "./typed"
  count   = 2
  number  = count.index
  text    = "x"
  set     = []
  objects = {}
}
`;

const TYPED_MODULE = `
variable "number" { type = number }
variable "text" { type = string }
variable "set" { type = set(string) }
variable "objects" { type = map(object({ id = string, size = optional(number, 5) })) }
variable "kept" { default = "default" }
variable "filled" {
  default  = "default"
  nullable = false
}
output "all" { value = [var.number, var.text, var.set, var.objects, var.kept, var.filled, path.module] }
`;

// One a line. "§" stands for "$", which would start an interpolation here.
const ONE_LINERS = String.raw`
[1 + 2 * 3, (1 + 2) * 3, 10 - (4 - 1), 7 / 2, var.count-of / 7, var.count-of % 4, -var.count-of, 1.5e3, var.count-of - 1]
[var.digits + 1, var.digits == 42, var.digits == "42", var.digits > 5, !var.yes || var.yes && false, (1 < 2) == true]
[var.yes ? 1 : "a", var.yes ? (false ? "a" : "b") : "c", (var.yes ? var.names : [])[0], var.nothing == null]
["§{var.count-of}", "n=§{var.count-of} §{var.yes}", "§§{literal} %%{x} §§{{ y }}", "a\tb\n\"q\" \\ 'é' \u00e9 \U0001F600"]
["cost: §{"§"}§{var.digits}", "§{var.text}§{""}", "a §{~ var.digits ~} b", "§{"nested §{upper("§{var.digits}x")}"}"]
["%{ if var.yes }on%{ else }off%{ endif }!", "%{ for i, n in var.names }§{i}=§{n},%{ endfor }", "%{ if !var.yes ~} x %{~ endif }"]
[var.ports.web, var.ports["db"], var.ports.in, var.ports.constructor, var.names.0, var.names["1"], local.by-name["bo"].age]
{ (var.digits) = 1, "a b" = { c = { d = [] } }, 3 = null, "§{var.digits}x" = "no", __proto__ = "0755" }
[for name in var.names : upper(name) if name != ""]
[for i, name in var.names : "§{i}:§{name}"]
[[for port in var.ports : port], [for k, v in var.tags : "§{k}§{v}"], [for v in local.parsed.map : v]]
[{ for k, v in var.ports : k => v + 1 if v > 2 }, { for k, v in var.ports : v => k }, { for tag in var.tags : tag => true }]
{ for user in var.users : user.team => user.name... }
flatten([for vars in var.users : [for item in vars.keys : { user = vars.name, key = item, all = compact([item, vars.team]) }]])
[for v in var.tags : [for v in [v, "x"] : v]]
[var.users[*].name, var.users.*.team[1], var.users[*].keys[*], var.nothing[*], var.text[*], local.parsed.one[*].x, local.parsed.list[*]]
[var.users, var.tags, var.names, var.digits, var.yes]
[terraform_data.many[*].output, terraform_data.many[10].id, length(terraform_data.many), element(terraform_data.many, 13).input]
[for i, each in terraform_data.many : "§{i}§{each.output}" if i > 9]
[try(terraform_data.off[0].id, "none"), can(terraform_data.off[0].id), one(terraform_data.off[*].id), length(terraform_data.off)]
[try(terraform_data.on[0].output.deep, []), one(terraform_data.on[*].id), join("", terraform_data.on.*.id), length(terraform_data.on)]
[{ for k, v in terraform_data.keyed : k => v.triggers_replace.team }, values(terraform_data.keyed)[*].id, keys(terraform_data.keyed)]
[module.typed.all, module.typed, module.counted[*].all, module.counted[1].all[0], module.counted]
[lower("AbC"), upper(var.digits), trimspace("  a b\n"), trimprefix(var.text, "Hello"), trimprefix("a", "b"), trimsuffix(var.text, "ld")]
[startswith(var.text, "He"), endswith(var.text, "x"), strcontains(var.text, ", "), indent(2, "a\nb"), replace(var.text, "l", "§&")]
[substr(var.text, 0, 5), substr(var.text, 7, 99), substr(var.text, -3, -1), substr(var.text, 99, 1), substr(md5("a"), 0, 8), length(var.text)]
[split(", ", var.text), split(",", ""), join("-", var.names), join(",", [1, true], ["x"]), join("", var.tags)]
[format("%s-%d-%v 100%%", var.text, var.count-of, var.yes), format("%03d|%5s|%-5s|%.2f|%x|%q", var.digits, "a", "b", 1.5, 255, "a\"b")]
[jsonencode(var.ports), jsonencode({ b = [1, "2", null], a = var.yes }), local.parsed, jsondecode("[1.5]"), yamldecode("a: [1, b]"), sha256(jsonencode(["<&>"]))]
[base64encode(var.text), base64decode("aGk="), md5(var.text), sha1(var.text), sha256(var.text), sha512(var.text)]
[tostring(var.count-of), tostring(local.parsed.map.a[1]), tonumber(var.digits), tonumber("1.5"), tobool("true"), abs(-var.count-of)]
[merge(var.ports, { web = 1 }, null), merge({ a = 1 }, { a = 2, b = 3 }), merge([for tag in var.tags : { (tag) = 1 }]...)]
[concat(var.names, ["x"]), concat(["a"], ["b"]), contains(var.names, "10"), contains(var.tags, "q"), keys(var.ports), values(var.ports)]
[lookup(var.ports, "web", 0), lookup(var.ports, "ftp", 21), lookup(local.by-name.ann, "age", 1), element(var.names, 6), one(["a"])]
[coalesce(var.nothing, "", "x"), coalesce(1, "a"), coalescelist([], var.names), compact(var.names), distinct(var.names)]
[reverse(var.names), slice(var.names, 1, 3), sort(var.names), sort([10, 9]), range(3), range(3, 0), range(1, var.count-of, 2)]
[zipmap(["a", "b"], [1, 2]), alltrue([var.yes, "true"]), anytrue([]), min(3, var.count-of), max([1, 12, 3]...)]
[tolist([1, "a"]), tomap({ a = 1, b = "x" }), toset(var.names), toset([10, 9, 9]), tolist(var.tags)[0]]
[setunion(var.tags, ["a", "z"]), setintersection(var.tags, ["z", "q"]), setsubtract(var.tags, ["z"]), setproduct(["a", "b"], var.names)]
[try(local.parsed.missing, local.parsed.map.b, 0), can(var.ports.web), can(local.parsed.missing), try(tonumber(var.text), -1)]
[file("§{path.module}/files/a.txt"), filebase64("files/a.txt"), filemd5("files/a.txt"), filesha1("files/a.txt"), filesha512("files/a.txt"), filesha256("files/§{var.tags == [] ? "" : "a"}.txt")]
[fileexists("files/a.txt"), fileexists("files/none"), fileset("files", "*"), fileset(path.module, "files/**/*.txt"), fileset("files", "*.txt")]
[for name in fileset(path.root, "files/**") : "§{basename(name)} §{filesha256(name)}"]
[dirname("a/b/c"), basename("a/b/"), abspath("files"), path.cwd, pathexpand("~/x"), [for path in ["~/y", "z"] : pathexpand(path)], terraform.workspace]
[replace(var.text, "/[^a-z]+/", "-"), replace(var.text, "/(l+)(?P<rest>o)/", "<$2|$1x|§§{rest}|$$>"), replace("abc", "/b*/", "-"), [for s in ["/l./", "l", "/"] : replace(var.text, s, "")]]
[regex("[a-z]+", var.text), regex("(H)(x)?(e)", var.text), regex("(?P<a>l+)(?P<b>.)", var.text), [for p in ["l+", "(l)(o)"] : regex(p, var.text)], can(regex("^x", var.text)), can(regex("^H", var.text))]
[regexall("l", var.text), regexall("(l)(.)", var.text), regexall("x*", "😀xa"), length(regexall("z", var.text))]
[chomp("a\r\n\n"), chomp("a\nb"), trim("-]a-^", "^]-"), trim(var.text, "Hd"), title("ab c_d e-f 1g wörld it's"), strrev(var.text)]
[for n in [-14, -3, 0, 2, 20] : [substr(var.text, n, 3), substr(var.text, 1, n), signum(n), floor(n / 4), ceil(n / 4)]]
[index(var.names, "a"), can(index(var.names, "q")), chunklist(var.names, 2), matchkeys(var.names, [1, 2, 3, 2, 5], [2, 5]), transpose({ a = ["1", "2"], b = ["2"] })]
[formatlist("%s-%s", var.names, var.digits), formatlist("%s=%d", keys(var.ports), values(var.ports)), formatlist("%s%s", local.parsed.list, local.parsed.one.x), max(values(var.ports)...), parseint("12", 10)]
[cidrhost("10.1.2.3/20", var.count-of), cidrhost("10.0.0.0/24", -2), can(cidrhost("10.0.0.0/30", 4)), cidrsubnet("172.16.0.0/12", 4, var.count-of), can(cidrsubnet("10.0.0.0/8", 1, 2)), cidrnetmask("10.0.0.0/12")]
[formatdate("YYYY-MM-DD'T'hh.mm.ss YY", "2024-12-31T23:59:58Z"), yamldecode(yamlencode(var.ports))]
[for p in ["a/../b/", "/x//y", ".", "../z", "a"] : [abspath(p), dirname(p)]]
[[for p in ["*", "deep", "**/*.txt", "deep/*"] : fileset("files", p)], filesha256("binary"), can(filesha256("absent"))]
[for v in [jsondecode(jsonencode({ a = "10", b = "9", c = 1.5, on = "true", off = false }))] : [v.a + v.b, v.a > v.b, v.c * v.a, max(v.a, v.b), v.on ? 1 : 2, !v.off]]
templatefile("files/list.tpl", { users = var.users, title = var.text })
`;

const HERE_DOCUMENTS = [
  '<<END\n  kept \\n "as is"\n§{var.text}\n§§{x} # no comment\nEND\n',
  '<<-END\n    one\n\n      §{var.digits} two\n    three\n  END\n',
  '<<-END\n    %{ for name in var.tags ~}\n    - §{name}\n    %{ endfor ~}\n    last\n  END\n',
  '<<-END\n    a\n    %{~ if var.yes ~}\n      b\n    %{~ endif ~}\n    c\n  END\n',
  '<<END\n  blank lines follow\n\n\nEND\n',
  '[upper(<<END\nin a call }\nEND\n), /* } */ "x", # ]\n]',
];

const EXPRESSIONS = [...ONE_LINERS.trim().split('\n'), ...HERE_DOCUMENTS].map((each) => each.replaceAll('§', '$'));

test('converted expressions give what OpenTofu gives', async () => {
  const project = new Terraform({
    'main.tf': DECLARATIONS + EXPRESSIONS.map((each, at) => `output "e${at}" {\n  value = ${each}\n}\n`).join(''),
    'typed/main.tf': TYPED_MODULE,
    'files/a.txt': 'é ${not} a template\n',
    'files/.hidden': '',
    binary: Buffer.from([0xff, 0, 13, 10]),
    'files/deep/b.txt': 'b',
    'files/list.tpl':
      '${title} $${{ x }}\n%{ for user in users ~}\n${user.name}%{ if user.age != null } (${user.age})%{ endif }\n%{ endfor ~}\n',
  });
  await project.tofuApply();
  await project.ok('convert', '.', '--out', 'new/place');

  const byExpression = (outputs) => Object.fromEntries(EXPRESSIONS.map((each, at) => [each, outputs[`e${at}`]]));
  const expected = await project.tofuOutputs();
  expect(Object.keys(expected)).toHaveLength(EXPRESSIONS.length);
  expect(byExpression(await project.outputs('-C', 'new/place'))).toEqual(byExpression(expected));
  await project.settled('-C', 'new/place');
});

test('every function that keeps its value is compared', () => {
  const uncompared = FUNCTION_NAMES.filter(
    (name) => !EXPRESSIONS.some((each) => new RegExp(`\\b${name}\\(`).test(each)),
  );
  expect(uncompared.filter((name) => !/base64sha|sensitive$|timestamp|uuid/.test(name))).toEqual([]);
});
