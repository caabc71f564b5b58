// Runs at build time only: compiling the schema at start-up would cost more than a small plan does.
import { Ajv } from 'ajv';
import standaloneCode from 'ajv/dist/standalone/index.js';
import { build } from 'esbuild';

export const VALIDATOR_SUFFIX = '?validator';

/** The source of a module whose default export validates against the `…_SCHEMA` that `schemaPath` exports. */
export async function compileValidator(schemaPath) {
  const { outputFiles } = await build({
    entryPoints: [schemaPath],
    bundle: true,
    format: 'esm',
    platform: 'node',
    write: false,
  });
  const exported = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
  const schema = exported[Object.keys(exported).find((name) => name.endsWith('_SCHEMA'))];
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    messages: false,
    strictTypes: false,
    inlineRefs: false,
    code: { source: true, esm: true },
  });
  return standaloneCode(ajv, ajv.compile(shareMaps(ajv, schema)));
}

/**
 * Gives each distinct map of fields a function of its own. One that is used in several places is
 * then emitted once, and Node compiles only those that a spec uses.
 */
function shareMaps(ajv, root) {
  const ids = new Map();
  const share = (schema) => {
    if (typeof schema !== 'object') return schema;
    const { properties, additionalProperties } = schema;
    if (!properties) {
      return additionalProperties ? { ...schema, additionalProperties: share(additionalProperties) } : schema;
    }
    if (!ids.has(schema)) {
      const id = `part${ids.size}`;
      ids.set(schema, id);
      const shared = Object.entries(properties).map(([name, field]) => [name, share(field)]);
      ajv.addSchema({ ...schema, properties: Object.fromEntries(shared) }, id);
    }
    return { $ref: ids.get(schema), description: schema.description };
  };
  return share(root);
}
