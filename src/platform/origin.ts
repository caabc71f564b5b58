import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import type { RunOrigin } from '../model/history.ts';
import { commitOf } from './checkout.ts';
import type { Variables } from './machine.ts';
import { userName } from './process.ts';

/** GitLab, Jenkins, Buildkite and CircleCI. */
const JOB_URL_VARIABLES = ['CI_JOB_URL', 'BUILD_URL', 'BUILDKITE_BUILD_URL', 'CIRCLE_BUILD_URL'];

/** Describes a run for the history. `path` is the project's folder, or a file in it. */
export function originOf(command: string, startedAt: number, path: string, variables: Variables): RunOrigin {
  return {
    id: randomBytes(6).toString('hex'),
    started: new Date(startedAt).toISOString(),
    user: userName(),
    host: hostname(),
    commit: commitOf(path) ?? (variables.GITHUB_SHA || variables.CI_COMMIT_SHA || undefined),
    job_url: jobUrl(variables),
    command,
  };
}

function jobUrl(variables: Variables): string | undefined {
  const { GITHUB_SERVER_URL: server, GITHUB_REPOSITORY: repository, GITHUB_RUN_ID: run } = variables;
  const onGitHub = server && repository && run && `${server}/${repository}/actions/runs/${run}`;
  const given = onGitHub || JOB_URL_VARIABLES.map((name) => variables[name]).find(Boolean);
  if (!given || !/^https?:/i.test(given) || !URL.canParse(given)) return undefined;
  // A login or a query could hold a credential.
  const { origin, pathname } = new URL(given);
  return origin + pathname;
}
