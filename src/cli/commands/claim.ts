import { claimState } from '../../app/claim.ts';
import { plural } from '../../model/text.ts';
import type { Handler } from '../context.ts';

export const claimCommand: Handler = async (context) => {
  const { location, instances, from } = await claimState(context, context.options);
  const owner = location.stage === undefined ? 'no stage' : `the stage "${location.stage}"`;
  const moved = from ? `, moved from ${from.display}` : '';
  context.view.message(`${location.display} belongs to ${owner}. It has ${plural(instances, 'instance')}${moved}.`);
};
