import { X509Certificate } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { createSecureContext } from 'node:tls';
import { messageOf } from '../../types/errors.js';
import { parseConfig, type GrpcConfig, type MqttConfig } from './config.js';

export interface Certificates {
  ca?: Buffer | undefined;
  cert?: Buffer | undefined;
  key?: Buffer | undefined;
}

/** All that one connection is made from. */
export interface Settings {
  config: MqttConfig | GrpcConfig;
  /** Undefined means plain text. */
  certificates: Certificates | undefined;
  /** Names each file in the working directory that is used in place of one beside the configuration. */
  warnings: string[];
}

/** A relative file name means the file in the working directory if there is one, as in Go, and else the one in `folder`. */
export async function readSettings(content: unknown, folder = '.'): Promise<Settings> {
  const config = parseConfig(content);
  const warnings: string[] = [];
  const locate = (file: string): string => {
    const [here, beside] = [resolve(file), resolve(folder, file)];
    if (!existsSync(here)) return beside;
    if (here !== beside && existsSync(beside)) warnings.push(`Using ${here} of the working directory, not ${beside}.`);
    return here;
  };
  if ('url' in config) config.tokenFile &&= locate(config.tokenFile);

  const read = async (name: 'ca' | 'clientCert' | 'clientKey'): Promise<Buffer | undefined> => {
    const [data, file] = [config[`${name}Data`], config[`${name}File`]];
    try {
      return data ? Buffer.from(data, 'base64') : file ? await readFile(locate(file)) : undefined;
    } catch (cause) {
      throw new Error(`${name}File: ${messageOf(cause)}`, { cause });
    }
  };
  const [ca, cert, key] = [await read('ca'), await read('clientCert'), await read('clientKey')];
  return { config, certificates: (ca ?? cert) && { ca, cert, key }, warnings };
}

/** Throws for files that no handshake could use, such as a renewed certificate beside the old key. */
export function assertUsable({ ca, cert, key }: Certificates): void {
  const check = (fault: string, parse: () => unknown): void => {
    try {
      parse();
    } catch (cause) {
      throw new Error(`${fault} (${messageOf(cause)})`, { cause });
    }
  };
  if (ca) check('the CA is not a PEM certificate', () => new X509Certificate(ca));
  if (cert) check('the client certificate and key are not a PEM pair', () => createSecureContext({ cert, key }));
}
