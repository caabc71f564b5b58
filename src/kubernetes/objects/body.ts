// What an apply sends, in earnest or as a dry run.
import type { JsonObject } from '../../model/util/json.ts';
import { Refusal } from '../api/channel.ts';
import { at, objectAt, textAt } from '../json.ts';
import type { Endpoint } from './endpoint.ts';
import { keepIgnored } from './ignored.ts';
import { asSent } from './manifest.ts';
import { ignoredPaths, type ObjectScript } from './script.ts';

/** The server filled in `rollingUpdate` for the old strategy. Nobody owns it, so no apply removes it. */
const LEFT_OVER_STRATEGY = /spec\.(strategy|updateStrategy)\.rollingUpdate: (Forbidden|Invalid value)/;

/** The name of the strategy's field, if the server refused an apply for what it had filled in itself. */
export function leftOverStrategy(error: unknown, manifest: JsonObject): string | undefined {
  const field = error instanceof Refusal ? LEFT_OVER_STRATEGY.exec(error.message)?.[1] : undefined;
  return field && !at(manifest, 'spec', field, 'rollingUpdate') ? field : undefined;
}

/** `live` is the whole object, if there is one. Values that are taken from it must still be current on arrival. */
export function bodyFor(endpoint: Endpoint, script: ObjectScript, live: JsonObject | undefined): JsonObject {
  const paths = ignoredPaths(script);
  if (!live || paths.length === 0) return asSent(script.manifest(), endpoint.namespace, script.job.id);
  const body = asSent(keepIgnored(script.manifest(), live, paths), endpoint.namespace, script.job.id);
  const resourceVersion = textAt(live, 'metadata', 'resourceVersion') ?? '';
  return { ...body, metadata: { ...objectAt(body, 'metadata'), resourceVersion } };
}
