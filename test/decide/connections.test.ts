import { expect, test } from 'vitest';
import { newerConnection, takesOverAddress } from '../../src/decide/connections.ts';

const old = { host: 'web', user: 'ann', identity_file: 'old' };
const key = { ...old, identity_file: 'new' };
const port = { ...old, port: 2222 };
const user = { ...old, user: 'bob' };
const elsewhere = { ...key, host: 'db' };

// Each instance is [on record, in the spec].
test.each([
  ['a new key in defaults', [], key, key],
  ['a new port in defaults', [], port, port],
  ['a new user in defaults', [], user, user],
  ['defaults that have not changed', [], old, undefined],
  ['defaults for another host', [], elsewhere, undefined],
  ["defaults with a neighbour's port", [[port, port]], port, undefined],
  ["defaults with a neighbour's user", [[user, user]], user, undefined],
  ['what a remaining instance moved to', [[old, port]], key, port],
  ['a remaining instance that has not moved', [[old, old]], port, undefined],
  ['a remaining instance that left the host', [[old, elsewhere]], undefined, undefined],
  [
    'remaining instances that disagree',
    [
      [old, port],
      [old, user],
    ],
    undefined,
    undefined,
  ],
  ['a key that another instance of the account has on record', [[key, key]], undefined, key],
  ['an unrelated instance on another port', [[port, port]], undefined, undefined],
])('the newer connection, given %s', (_, others, defaults, expected) => {
  const instances = [[old, undefined], ...others].map(([recorded, wanted]) => ({ recorded, wanted }));
  expect(newerConnection(old, { instances, defaults })).toEqual(expected);
});

test("the root spec's defaults give an instance in a module a key, and no other account", () => {
  const instances = [{ recorded: old, wanted: undefined }];
  const offered = [key, user, port].map((rootDefaults) => newerConnection(old, { instances, rootDefaults }));
  expect(offered).toEqual([key, undefined, undefined]);
});

test.each([
  [{ host: 'new' }, { host: 'old', options: { hostname: 'new' } }, true],
  [{ host: 'new', options: { HostName: 'new' } }, { host: 'old', options: { HostName: 'new' } }, true],
  [{ host: 'new', options: { HostName: 'third' } }, { host: 'old', options: { HostName: 'new' } }, false],
  [{ host: 'new' }, { host: 'old' }, false],
  [undefined, { host: 'old', options: { HostName: 'new' } }, false],
])('%j takes over the address of %j: %s', (wanted, recorded, expected) => {
  expect(takesOverAddress(wanted, recorded)).toBe(expected);
});
