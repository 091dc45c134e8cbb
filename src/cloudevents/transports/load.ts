import { readFile, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { FAILSAFE_SCHEMA, loadAll, type YAMLException } from 'js-yaml';
import type { Transport } from '../transport.js';
import { renewingTransport } from './renewal.js';
import { readSettings, type Settings } from './settings.js';

/** The transport that the content of one of OCM's configuration files describes. It connects only when a client starts. */
export async function createTransport(content: unknown): Promise<Transport> {
  const copy: unknown = JSON.parse(JSON.stringify(content ?? {}));
  return renewingTransport(() => readSettings(copy));
}

/** The transport that one of OCM's configuration files describes, for MQTT or for gRPC. */
export async function loadTransport(file: string): Promise<Transport> {
  try {
    return await renewingTransport(await settingsReader(resolve(file)));
  } catch (cause) {
    throw new Error(`${file}: ${(cause as Error).message}`, { cause });
  }
}

export async function settingsReader(path: string): Promise<() => Promise<Settings>> {
  // A pipe can be read only once.
  const piped = (await stat(path)).isFile() ? undefined : await readFile(path, 'utf8');
  return async () => readSettings(withoutBlanks(readYaml(piped ?? (await readFile(path, 'utf8')))), dirname(path));
}

function readYaml(text: string): unknown {
  let fault: string;
  try {
    // Every scalar stays text, so that a password of digits is not rewritten as a number.
    const documents = loadAll(text, null, { schema: FAILSAFE_SCHEMA }).filter(Boolean);
    if (documents.length <= 1) return documents[0];
    fault = `expected one document, not ${documents.length}`;
  } catch (error) {
    // The error itself is not passed on: it quotes the lines around it, and one may hold the password.
    // So does the reason, if the password begins with the `*` of an alias or the `!` of a tag.
    const { mark, reason } = error as YAMLException;
    fault = `line ${mark.line + 1}: ${reason.replace(/(alias|tag).*/s, '$1')}`;
  }
  throw new Error(fault);
}

/** Templates leave unused keys empty, and Go reads those as absent. */
function withoutBlanks(document: unknown): unknown {
  return JSON.parse(JSON.stringify(document ?? {}, (_, value: unknown) => value || undefined));
}
