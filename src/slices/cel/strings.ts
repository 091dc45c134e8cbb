import { celFunc, celMethod, type CelFunc } from '@bufbuild/cel';
import { spend } from './cost.js';
import { BYTES, DOUBLE, DYN, fromJson, INT, LIST, STRING } from './values.js';

function codePointsOf(text: string): string[] {
  spend(text.length / 2);
  return [...text];
}

function size(text: string): bigint {
  let count = 0;
  for (let at = 0; at < text.length; at += text.codePointAt(at)! > 0xffff ? 2 : 1) count++;
  return BigInt(count);
}

/** At most `limit` pieces, the last of which holds the rest. A negative limit is none. */
function split(text: string, separator: string, limit = -1n): string[] {
  spend((text.length * separator.length) / 100);
  const pieces = separator ? [] : codePointsOf(text);
  for (let start = 0, end = 0; separator && end >= 0; start = end + separator.length) {
    spend(1);
    end = text.indexOf(separator, start);
    pieces.push(text.slice(start, end < 0 ? undefined : end));
  }
  if (limit < 0n || pieces.length <= limit) return pieces;
  const whole = Number(limit) - 1;
  return limit === 0n ? [] : [...pieces.slice(0, whole), pieces.slice(whole).join(separator)];
}

function replace(text: string, old: string, by: string, limit = -1n): string {
  const all = old ? split(text, old) : ['', ...codePointsOf(text), ''];
  const count = limit < 0n ? all.length - 1 : Math.min(Number(limit), all.length - 1);
  spend(all.length + (count * by.length) / 10);
  return [...all.slice(0, count), all.slice(count).join(old)].join(by);
}

function changeCase(text: string, letters: RegExp, change: (text: string) => string): string {
  // Text that is all ASCII needs no look at each letter.
  if (Buffer.byteLength(text) === text.length) return change(text);
  spend(text.length);
  return text.replace(letters, change);
}

function toDouble(text: string): number {
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const value = text && text === text.trim() ? Number(text) : NaN;
  if (Number.isNaN(value) && text.toLowerCase() !== 'nan') throw new Error('not a number');
  return value;
}

const textOf = (bytes: Uint8Array, encoding: BufferEncoding): string => Buffer.from(bytes).toString(encoding);

/** On strings and bytes: what the library lacks, and what it does in quadratic time or not as cel-go does. */
export const stringFunctions: CelFunc[] = [
  celFunc('size', [STRING], INT, size),
  celMethod('size', STRING, [], INT, function () {
    return size(this);
  }),
  celFunc('double', [STRING], DOUBLE, toDouble),
  celMethod('charAt', STRING, [INT], STRING, function (at) {
    const characters = codePointsOf(this.slice(0, 2 * Number(at) + 2));
    if (at < 0n || at > characters.length) throw new Error('index out of range');
    return characters[Number(at)] ?? '';
  }),
  celMethod('lowerAscii', STRING, [], STRING, function () {
    return changeCase(this, /[A-Z]+/g, (text) => text.toLowerCase());
  }),
  celMethod('upperAscii', STRING, [], STRING, function () {
    return changeCase(this, /[a-z]+/g, (text) => text.toUpperCase());
  }),
  celMethod('reverse', STRING, [], STRING, function () {
    return codePointsOf(this).reverse().join('');
  }),
  celMethod('split', STRING, [STRING], LIST, function (separator) {
    return split(this, separator);
  }),
  celMethod('split', STRING, [STRING, INT], LIST, function (separator, limit) {
    return split(this, separator, limit);
  }),
  celMethod('replace', STRING, [STRING, STRING], STRING, function (old, by) {
    return replace(this, old, by);
  }),
  celMethod('replace', STRING, [STRING, STRING, INT], STRING, function (old, by, limit) {
    return replace(this, old, by, limit);
  }),

  celFunc('base64.encode', [BYTES], STRING, (bytes) => textOf(bytes, 'base64')),
  celFunc('base64.decode', [STRING], BYTES, (text) => Buffer.from(text, 'base64')),
  ...(['base64', 'hex', 'string'] as const).map((name) =>
    celMethod(name, BYTES, [], STRING, function () {
      return textOf(this, name === 'string' ? 'utf8' : name);
    }),
  ),
  celMethod('at', BYTES, [INT], INT, function (at) {
    return BigInt(this[Number(at)]!);
  }),
  celMethod('json', BYTES, [], DYN, function () {
    spend(this.length);
    return fromJson(JSON.parse(textOf(this, 'utf8')), Number);
  }),
];
