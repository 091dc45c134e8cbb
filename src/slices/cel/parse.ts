import { parse as parseStandard } from '@bufbuild/cel';
import { celLimits } from './cost.js';
import { stringsAndComments } from './literals.js';

export type Expr = ReturnType<typeof parseStandard>['expr'];

/** The library's parser lacks optionals. So `a.?b` reaches it as `a.MARK.b`, and `a[?b]` as `a.MARK[b]`. */
export const optionalMark = '__optional__';

const tokens = new RegExp(String.raw`${stringsAndComments.source}|[.[]\s*\?|,\s*\)|[()[\]{}]`, 'g');

/** Throws for what is not CEL, or is nested too deeply. */
export function parse(expression: string): Expr {
  let depth = 0;
  const standard = expression.replace(tokens, (token) => {
    if (/^[([{]/.test(token)) depth++;
    if (/^[)\]},]/.test(token)) depth--;
    if (depth > celLimits.nesting) throw new Error(`it is nested more than ${celLimits.nesting} levels deep`);
    if (/^[.[]\s*\?/.test(token)) return `.${optionalMark}${token[0]}`;
    // A comma after a call's last argument is allowed, as it is in a list.
    if (token.startsWith(',')) return token.replace(',', ' ');
    return token.startsWith('//') ? '' : token;
  });
  try {
    return parseStandard(standard).expr;
  } catch (cause) {
    throw new Error((cause as Error).message.replace('<input>:', 'at ').split('\n')[0], { cause });
  }
}
