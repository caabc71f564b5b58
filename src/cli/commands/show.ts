import { showSaved } from '../../app/plan-file.ts';
import { UserError } from '../../model/diagnostic.ts';
import type { Handler } from '../context.ts';

export const showPlanCommand: Handler = async (context, [file]) => {
  // Terraform's bare `show` prints the state, so this error says what does that here.
  if (file === undefined) {
    const hint = 'For the state, use "state show ADDRESS" for one record, or "state pull" for all of them.';
    throw new UserError({ code: 'usage', message: 'show needs a file from "plan --out".', hint });
  }
  const { unresolved } = await showSaved(context, file);
  for (const diagnostic of unresolved) context.view.emit({ type: 'warning', diagnostic });
};
