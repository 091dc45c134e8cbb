import { expect } from 'chai';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Client } from '../../src/index.js';
import { temporaryFolder } from '../support/index.js';

export const failure = (call) =>
  call.then(
    () => expect.fail('It succeeded.'),
    (error) => error.message,
  );

export async function whoAmI(client, options = {}) {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const path = '/apis/authentication.k8s.io/v1/selfsubjectreviews';
  return (await client.request({ method: 'POST', path, body, ...options })).status.userInfo;
}

/** Gives each test a folder that holds the control plane's `ca.crt`, and closes the clients that it makes. */
export function useKubeconfigs(cluster) {
  let folder;
  const clients: Client[] = [];
  beforeEach(async () => {
    folder = temporaryFolder();
    await save('ca.crt', cluster.plane.certificateAuthority);
  });
  afterEach(() => Promise.all(clients.splice(0).map((client) => client.close())));

  const pathOf = (name) => join(folder, name);
  const save = async (name, content) => {
    await writeFile(pathOf(name), typeof content === 'string' ? content : JSON.stringify(content), { mode: 0o700 });
    return pathOf(name);
  };
  const configOf = (user, settings = {}, name = 'only') => ({
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace: name } }],
    clusters: [{ name, cluster: { server: cluster.plane.url, 'certificate-authority': 'ca.crt', ...settings } }],
    users: [{ name, user }],
  });
  const clientFor = async (user, settings = {}, options = {}) => {
    clients.push(new Client({ kubeconfig: await save('config', configOf(user, settings)), ...options }));
    return clients.at(-1)!;
  };
  /** Who kubectl is, by the kubeconfig of the latest client. */
  const whoIsKubectl = async () =>
    JSON.parse(await cluster.plane.kubectl(['--kubeconfig', pathOf('config'), 'auth', 'whoami', '-o', 'json'])).status
      .userInfo;
  return { pathOf, save, configOf, clientFor, whoIsKubectl };
}
