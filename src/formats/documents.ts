import { dump, load, YAMLException } from 'js-yaml';
import { printingSchema, readingSchema } from './go-yaml.js';

export const documentLimits = {
  /** Maps and lists inside one another. */
  nesting: 200,
  /** Values and characters that aliases may add to one document. */
  aliasGrowth: 1_000_000,
};

export interface Document {
  /** Plain JSON data. An alias is a copy, so changing one place changes no other. */
  value: unknown;
  /** For error messages: `app.yaml, document 2`. */
  origin: string;
}

/**
 * Reads a stream of YAML documents or JSON objects as kubectl would. Empty documents are left out.
 * An error names `source` and the document, and never quotes the text, which may hold a Secret.
 */
export function readDocuments(content: string | Uint8Array, source: string): Document[] {
  const documents: Document[] = [];
  const origin = (): string => `${source}, document ${documents.length + 1}`;
  let line = 1;
  for (const text of decode(content, source).split(/^(?=\uFEFF?---(?:\s|$))/m)) {
    try {
      for (const value of jsonValues(text) ?? yamlValues(text)) {
        documents.push({ value: plainCopy(value, text.length), origin: origin() });
      }
    } catch (error) {
      const fault =
        error instanceof YAMLException
          ? `${error.reason.replace(/(alias|tag).*/s, '$1')} at line ${line + (error.mark?.line ?? 0)}`
          : (error as Error).message;
      // eslint-disable-next-line preserve-caught-error -- the cause quotes the text
      throw new Error(`${origin()}: ${fault}`);
    }
    line += text.split('\n').length - 1;
  }
  return documents;
}

/** Prints each value as one YAML document, which kubectl and `readDocuments` read back unchanged. */
export function printYaml(values: readonly unknown[]): string {
  const options = { schema: printingSchema, lineWidth: -1, noRefs: true, skipInvalid: true };
  return values.map((value) => dump(value, options)).join('---\n');
}

function decode(content: string | Uint8Array, source: string): string {
  try {
    return typeof content === 'string' ? content : new TextDecoder('utf-8', { fatal: true }).decode(content);
  } catch (cause) {
    throw new Error(`${source} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

/** Objects one after another, as in a file-based catalog. Undefined for other text, such as YAML's flow style. */
function jsonValues(text: string): unknown[] | undefined {
  if (!/^\s*\{/.test(text)) return undefined;
  const values: unknown[] = [];
  let start = 0;
  try {
    for (let at = 0, depth = 0; at < text.length; at++) {
      const character = text[at];
      if (character === '"') for (at++; at < text.length && text[at] !== '"'; at++) at += text[at] === '\\' ? 1 : 0;
      else if (character === '{') depth++;
      else if (character === '}' && --depth === 0) values.push(JSON.parse(text.slice(start, (start = at + 1)).trim()));
    }
  } catch {
    return undefined;
  }
  return text.slice(start).trim() === '' ? values : undefined;
}

function yamlValues(text: string): unknown[] {
  // `json` lets a repeated key win, as it does in kubectl. The parser counts a level twice where it looks for a key.
  const options = {
    schema: readingSchema,
    json: true,
    maxDepth: 2 * documentLimits.nesting,
    maxTotalMergeKeys: 100_000,
  };
  const value = load(text.replace(/^%YAML .*$(?=\s*$(?![^]))/m, ''), options);
  return value === undefined || value === null ? [] : [value];
}

/** Expands aliases, within the limits. */
function plainCopy(root: unknown, textLength: number): unknown {
  let room = 2 * textLength + documentLimits.aliasGrowth;
  const copy = (value: unknown, depth: number): unknown => {
    room -= typeof value === 'string' ? value.length + 1 : 1;
    if (room < 0) throw new Error(`aliases add more than ${documentLimits.aliasGrowth} values and characters`);
    if (typeof value === 'number' && !Number.isFinite(value)) throw new Error('JSON has no infinite number and no NaN');
    if (typeof value !== 'object' || value === null) return value;
    if (depth >= documentLimits.nesting) throw new Error(`nesting is deeper than ${documentLimits.nesting} levels`);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [copy(key, depth), copy(item, depth + 1)]));
  };
  return copy(root, 0);
}
