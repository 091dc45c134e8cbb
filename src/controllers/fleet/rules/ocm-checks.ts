import { stringsAndComments } from '../../../slices/cel/literals.js';
import type { Rules } from '../../../slices/rules.js';

/** What Weir's CEL has and that of OCM's agent lacks. There `sign` is a function, and no method. */
const methods = 'at|base64|bind|decode|distinct|encode|flatten|hex|json|range|sign|slice|sort|sortBy|string';
const lacking = new RegExp(String.raw`(?:cel|lists|base64)?\.(?:${methods})(?=\()|,\)`);

/** Why OCM's agent cannot compile one of these checks, which `weir agent` can. */
export function whyOcmCannotCheck({ checks }: Pick<Rules, 'checks'>): string | undefined {
  for (const [annotation, expression] of checks) {
    const code = expression.replace(stringsAndComments, (token) => (token.startsWith('//') ? '' : "''"));
    const [found] = lacking.exec(code.replace(/\s+/g, '')) ?? [];
    if (!found) continue;
    const what = found === ',)' ? "a comma after a call's last argument" : `${found}()`;
    return `annotation ${annotation} uses ${what}, which OCM's agent cannot compile: change the check, or run weir agent`;
  }
  return undefined;
}
