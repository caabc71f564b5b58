import { recordedOutputs } from '../../engine/plan/outputs.ts';
import { UserError } from '../../model/diagnostic.ts';
import { didYouMean } from '../../model/suggest.ts';
import { listSome } from '../../model/text.ts';
import type { Handler } from '../context.ts';
import { findState } from '../project.ts';
import { withState } from '../session.ts';

const NONE = 'Outputs are stored by "shellform apply", from the "outputs" of the spec.';

export const output: Handler = async (context, [name]) => {
  const location = findState(context);
  return withState(context, location, { access: 'peek' }, async ({ current, exists }) => {
    const { display, flags } = context;
    if (!exists) {
      const hint = 'The first apply makes one. To name another, use --state.';
      display.emit({ type: 'warning', diagnostic: { message: `There is no state at ${location.display}.`, hint } });
    }
    const outputs = recordedOutputs(current.outputs);
    const value = name === undefined ? outputs : outputs.get(name);
    if (value === undefined) {
      const others = outputs.size > 0 ? `The outputs are ${listSome([...outputs.keys()], 20)}.` : NONE;
      throw new UserError({
        message: `There is no output "${name}" on record.`,
        hint: didYouMean(name ?? '', outputs.keys()) ?? others,
      });
    }
    if (outputs.size === 0 && !flags.json) {
      display.emit({ type: 'note', message: `There are no outputs on record. ${NONE}` });
    } else {
      display.value(value, flags.json ? 'json' : 'bare');
    }
    return 0;
  });
};
