import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram } from '../../../../src/testing/programs.js';
import { eventually, freePort, start, temporaryFolder, useExtra } from '../../../support/index.js';

export const login = { username: 'user', password: 'hunter2' };
export const basic = `Basic ${btoa(`${login.username}:${login.password}`)}`;
const bcrypted = '$2b$04$s9DvmRpp0QYBbrp6HHSfCuNpRDHt0jfWt3Fosk8ZBIfl.UNbXwZ8m';

const passwords = (write) => ({ htpasswd: { realm: 'test', path: write('htpasswd', `user:${bcrypted}\n`) } });

/** Gives the enclosing suite Docker's registry on loopback. By default it wants `login`, by basic authentication. */
export function usePrivateRegistry(authOf = passwords) {
  const found = useExtra(() => {
    const program = findProgram('docker-registry');
    if (!program) throw new Error('Cannot find docker-registry. On Debian or Ubuntu: apt install docker-registry');
    return { program };
  });
  const registry = { host: '' };
  let server;
  before(async () => {
    const folder = temporaryFolder();
    const write = (name, text) => (writeFileSync(join(folder, name), text), join(folder, name));
    registry.host = `127.0.0.1:${await freePort()}`;
    const config = {
      version: 0.1,
      log: { level: 'error', accesslog: { disabled: true } },
      storage: { inmemory: {} },
      http: { addr: registry.host },
      auth: await authOf(write),
    };
    server = start(found.program, ['serve', write('config.yml', JSON.stringify(config))]);
    await eventually(async () => (await fetch(`http://${registry.host}/v2/`)).status === 401);
  });
  after(() => server?.stop('SIGKILL'));
  return registry;
}
