import { KEY_SETS } from './blueprint.ts';

export const FOREIGN = 'someone else';

/** What the scripts act on. An object's owner is the id of the instance whose script made it. */
export class World {
  objects = new Map();
  #made = 0;

  /** Does what a script would, and gives its exit code and outputs. */
  perform({ script, id, environment, triggers }) {
    const name = environment.THING;
    const [verb] = script.split(' ');
    const object = this.objects.get(name);
    const parent = triggers.inside;
    if (verb === 'delete') {
      if (object && script === 'delete slowly') object.lingers = true;
      else this.remove(name);
      return { code: 0 };
    }
    if (verb === 'ready') return { code: object && object.warmsUp-- <= 0 ? 0 : 1 };
    // A slow delete leaves the object for one more read to see.
    if (verb === 'read' && object?.lingers) this.remove(name);
    if (parent && !this.objects.has(parent)) return { code: 1 };
    if (verb === 'read') return object ? { code: 0, outputs: { value: object.value } } : { code: 44 };
    if (verb === 'make' ? object : verb === 'update' && !object) return { code: 1 };
    const next = {
      owner: id,
      parent,
      token: object?.token ?? `#${++this.#made}`,
      environment,
      warmsUp: this.#made % 3,
      value: `${environment.INPUT}`,
    };
    this.objects.set(name, next);
    return { code: 0, outputs: { token: next.token, value: next.value, keys: KEY_SETS[next.value % KEY_SETS.length] } };
  }

  /** What lives inside an object goes with it. */
  remove(name) {
    this.objects.delete(name);
    for (const [child, { parent }] of this.objects) if (parent === name) this.remove(child);
  }

  ours() {
    return [...this.objects].filter(([, { owner }]) => owner !== FOREIGN);
  }
}
