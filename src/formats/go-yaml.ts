import { DEFAULT_SCHEMA, FAILSAFE_SCHEMA, Type, type Schema } from 'js-yaml';

const scalar = (name: string, pattern: RegExp, construct: (text: string) => unknown): Type =>
  new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    resolve: (text: string | null) => pattern.test(text ?? ''),
    construct,
  });

function integer(text: string): number {
  const digits = text.replace(/[-+_]/g, '').replace(/^0(?=\d)/, '0o');
  return text.startsWith('-') ? 0 - Number(digits) : Number(digits);
}

const truths = 'y|Y|yes|Yes|YES|on|On|ON|true|True|TRUE';
const falsehoods = 'n|N|no|No|NO|off|Off|OFF|false|False|FALSE';

const bool = scalar('bool', new RegExp(`^(${truths}|${falsehoods})$`), (text) => truths.split('|').includes(text));
const int = scalar(
  'int',
  /^[-+]?(0[xX]_*[\da-fA-F][\da-fA-F_]*|0[bB][01][01_]*|0[oO][0-7][0-7_]*|0[0-7_]*|[1-9][\d_]*)$/,
  integer,
);
const float = new Type('tag:yaml.org,2002:float', {
  kind: 'scalar',
  // Go leaves text that overflows as it is, which keeps a short hash such as `1e4567` a string.
  resolve: (text: string | null) =>
    /^[-+]?(\.\d[\d_]*|\d[\d_]*(\.[\d_]*)?)([eE][-+]?\d+)?$/.test(text ?? '') &&
    Number.isFinite(Number(text?.replaceAll('_', ''))),
  construct: (text: string) => Number(text.replaceAll('_', '')),
});
const notFinite = scalar('not-finite', /^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$/, () => NaN);

/** Scalars as kubectl resolves them: YAML 1.1, except that times and base-60 numbers stay text. */
export const readingSchema: Schema = FAILSAFE_SCHEMA.extend({
  implicit: [
    scalar('null', /^(~|null|Null|NULL|)$/, () => null),
    bool,
    int,
    float,
    notFinite,
    scalar('merge', /^<<$/, String),
  ],
  explicit: [
    scalar('timestamp', /./, String),
    scalar('binary', /^[\s\w+/=]*$/, (text) => Buffer.from(text, 'base64').toString()),
  ],
});

/** Has a string quoted if either YAML 1.2 or kubectl would take it for something else. */
export const printingSchema: Schema = DEFAULT_SCHEMA.extend({
  implicit: [scalar('go-number', /^[-+]?(0[xXoObB][\da-fA-F_]+|([\d_]+(\.[\d_]*)?|\.[\d_]+)([eE][-+]?\d+)?)$/, String)],
});
