import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseLocation } from '../../src/state/location.ts';
import { parsePostgresUrl } from '../../src/state/stores/postgres/url.ts';
import { temporaryFolder } from '../support/project.ts';
import { refusal } from './support.ts';

const parse = (text, environment = {}) => parseLocation(text, '/base', environment);

test('every spelling of a file has one identity, before the file exists', () => {
  const dir = temporaryFolder();
  mkdirSync(join(dir, 'real'));
  symlinkSync('real', join(dir, 'alias'));
  symlinkSync('real/new/s.json', join(dir, 'link.json'));
  for (const text of ['real/new/s.json', './alias/new/../new/s.json', 'link.json', join(dir, 'alias/new/s.json')]) {
    expect(parseLocation(text, dir).identity).toBe(join(dir, 'real/new/s.json'));
  }
  expect(parseLocation('real/s.json', dir)).toMatchObject({ portable: 'real/s.json', path: join(dir, 'real/s.json') });
});

test('every spelling of a PostgreSQL state has one identity, and each name its own', () => {
  const { identity } = parse('postgres://db.example/app');
  expect(parse('postgresql://u:p@DB.example:5432/app?sslmode=require&name=default').identity).toBe(identity);
  expect(parse('postgres://', { PGHOST: 'db.example', PGDATABASE: 'app' }).identity).toBe(identity);
  expect(parse('postgres://db.example/app?name=prod').identity).not.toBe(identity);
});

test('passwords are listed for masking, and are in nothing that is shown or saved', () => {
  const { url, secrets, ...shown } = parse(
    'postgres://me:hunter%402@h:1/d?name=a&password=hunter3&sslpassword=hunter4',
  );
  expect(secrets).toEqual(['hunter%402', 'hunter@2', 'hunter3', 'hunter4']);
  expect(JSON.stringify(shown)).not.toContain('hunter');
  expect(shown.portable).toBe('postgres://me@h:1/d?name=a');
});

test('the URL beats the variables, and may name a socket or an IPv6 address', () => {
  const settings = (url) => parsePostgresUrl(url, { PGUSER: 'env', PGPORT: '7', PGHOST: 'env' }).settings;
  expect(settings('postgres://[::1]/d')).toEqual({ host: '::1', port: '7', user: 'env', dbname: 'd' });
  expect(settings('postgres://me@/d?host=/run/pg')).toMatchObject({ host: '/run/pg', user: 'me' });
  expect(settings('postgres://me:a@b#c@%2Frun%2Fpg')).toMatchObject({ host: '/run/pg', password: 'a@b#c' });
});

test.each([
  ['', 'empty'],
  ['states/', 'is a folder'],
  ['https://me:hunter2@host/state', 'https://'],
  ['jdbc:postgresql://me:hunter2@host/db', 'malformed'],
  ['s3:/bucket/key', 'malformed'],
  ['s3://bucket', 's3://bucket/key'],
  ['s3://bucket/folder/', 's3://bucket/key'],
  ['s3://bucket/a/../b', 's3://bucket/key'],
  ['s3://id:hunter2@bucket/key', 's3://bucket/key'],
  ['s3://bucket/key?secret=hunter2', 's3://bucket/key'],
  ['postgres://me:12/hunter2@host/db', 'malformed'],
  ['postgres://me:12?hunter2@host/db', 'parameter other than'],
  ['postgres://me:hunter2%@host/db', 'no escape'],
  ['postgres://host/db?nmae=prod', 'parameter other than name'],
  ['postgres://host/db?name=', 'empty name'],
])('refuses %j without quoting a credential', async (text, flaw) => {
  const message = await refusal((async () => parse(text))());
  expect(message).toContain(flaw);
  expect(message).not.toContain('hunter2');
});
