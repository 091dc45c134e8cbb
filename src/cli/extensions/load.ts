import { spawnSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { register } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Option } from 'commander';
import type { Extension } from '../../controllers/extend.js';
import { messageOf } from '../../types/errors.js';

export interface ExtendFlags {
  extend?: string[] | undefined;
}

export function extendOption(): Option {
  return new Option('--extend <file>', 'add the gates and transforms of this module (repeatable)').argParser(
    (file, earlier: string[] = []) => [...earlier, file],
  );
}

/** The default export of each file. Whatever goes wrong with one, now or when it is called, the error names its file. */
export async function loadExtensions(files: readonly string[] = []): Promise<Extension[]> {
  if (files.length === 0) return [];
  const urls = files.map((file) => pathToFileURL(resolve(file)).href);
  register('./module-hooks.js', import.meta.url, { data: urls });
  const extensions: Extension[] = [];
  for (const [index, file] of files.entries()) extensions.push(await load(file, urls[index]!));
  return extensions;
}

async function load(file: string, url: string): Promise<Extension> {
  const fail = (what: string, why: string, cause?: unknown): never => {
    throw new Error(`The extension ${file} ${what}: ${why}`, { cause });
  };
  const source = await readFile(file, 'utf8').catch((error: NodeJS.ErrnoException) =>
    fail('cannot be read', error.code === 'ENOENT' ? 'there is no such file' : error.message, error),
  );
  const { default: extension } = (await import(url).catch((error: unknown) =>
    fail('cannot be loaded', `${messageOf(error)}${lineOf(error, file, source)}`, error),
  )) as { default?: unknown };
  if (typeof extension !== 'function')
    fail('has no function as its default export', 'write `export default ({ subscriptions }) => ...`');

  return async (context) => {
    try {
      await (extension as Extension)(context);
    } catch (error) {
      fail('failed', messageOf(error), error);
    }
  };
}

/** An import does not say where a syntax error is, but `node --check` does. For TypeScript the message has it already. */
function lineOf(error: unknown, file: string, source: string): string {
  if (!(error instanceof SyntaxError) || file.endsWith('ts')) return '';
  const { stderr } = spawnSync(process.execPath, ['--input-type=module', '--check'], { input: source });
  const line = /^\[stdin\]:(\d+)/.exec(String(stderr))?.[1];
  return line ? ` (line ${line})` : '';
}
