// The result of a killed run reaches its own remote state, and no other state throws it away.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stateFolder } from '../../src/script/run-folder.ts';
import { parseLocation } from '../../src/state/location.ts';
import { Project, until, waitForFile } from '../support/project.ts';
import { startInterceptor } from '../support/services/http-proxy.ts';
import { startMinio } from '../support/services/minio.ts';
import { postgresBackend, s3Backend } from './backends.ts';

const [postgres, s3] = [postgresBackend(), s3Backend()];

function projectOn(state, env, create = `touch started; ${waitForFile('go')}; echo id=7 >&3`) {
  const project = new Project({ state, resources: { a: { create } } });
  project.env = env;
  return project;
}

async function killDuringCreate(project) {
  const run = project.start(['apply', '-y']);
  await until(() => project.exists('started'));
  run.kill('SIGKILL');
  await run;
  project.write('go', '');
}

/** What a plan, which stores nothing, finds as the outputs of `a`. */
async function recovered(project) {
  return (await project.plan('--destroy', '--lock-timeout', '2m')).changes[0].before.outputs;
}

test('the same bucket and key on another S3 server is another state, and another name for the server is not', async () => {
  const url = s3.newUrl();
  const other = await startMinio();
  onTestFinished(() => other.stop());
  const project = projectOn(url, s3.env);
  await killDuringCreate(project);
  await projectOn(url, other.env, 'true').apply();
  project.env = {
    ...s3.env,
    AWS_ENDPOINT_URL: await startInterceptor(s3.env.AWS_ENDPOINT_URL, (_, forward) => forward()),
  };
  expect(await recovered(project)).toEqual({ id: '7' });
});

test('what version 0.1 left for a state outside the public schema is found, even after a run in that one', async () => {
  const [url, schema] = [postgres.newUrl(), `s${randomUUID().slice(0, 8)}`];
  await postgres.server.query(`CREATE SCHEMA ${schema}`);
  const project = projectOn(url, { ...postgres.env, PGOPTIONS: `-csearch_path=${schema}` });
  await killDuringCreate(project);
  expect(await recovered(project)).toEqual({ id: '7' });

  // Version 0.1 had one folder for all schemas, and neither tokens nor exit codes in its ledgers.
  const { identity } = parseLocation(url, '/', postgres.env);
  const [own, shared] = [stateFolder(`${identity}#${schema}`), stateFolder(identity)];
  mkdirSync(shared, { mode: 0o700 });
  for (const name of readdirSync(own)) {
    renameSync(join(own, name), join(shared, name));
    const ledger = join(shared, name, 'ledger');
    writeFileSync(ledger, readFileSync(ledger, 'utf8').replace(/,"(token|action)":"[^"]*"|.*"status".*\n/g, ''));
  }
  await projectOn(url, postgres.env, 'true').apply();
  expect(await recovered(project)).toEqual({ id: '7' });
});
