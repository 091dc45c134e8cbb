const rawString = /[rR](?:'''[^]*?'''|"""[^]*?"""|'[^'\n]*'|"[^"\n]*")/;
const string = /'''(?:\\[^]|[^\\])*?'''|"""(?:\\[^]|[^\\])*?"""|'(?:\\.|[^\\'\n])*'|"(?:\\.|[^\\"\n])*"/;

/** The strings and comments of an expression, in which nothing may be taken for syntax. */
export const stringsAndComments: RegExp = new RegExp(`${rawString.source}|${string.source}|//.*`, 'g');
