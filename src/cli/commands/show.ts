import { showSaved } from '../../app/show.ts';
import type { Handler } from '../context.ts';

export const showPlanCommand: Handler = async (context, [file = '']) => {
  const { unresolved } = await showSaved(context, file);
  for (const diagnostic of unresolved) context.view.emit({ type: 'warning', diagnostic });
};
