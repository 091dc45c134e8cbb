import { expect } from 'chai';
import { rm } from 'node:fs/promises';
import { delimiter } from 'node:path';
import { Client, ConfigMap } from '../../src/index.js';
import { findTarget } from '../../src/kube/kubeconfig.js';
import { VirtualTime } from '../../src/testing/index.js';
import { configMap } from '../runtime/support.js';
import { eventually, start, useCluster } from '../support/index.js';
import { failure, useKubeconfigs, whoAmI } from './kubeconfigs.js';

describe('credentials and kubeconfigs', () => {
  const cluster = useCluster();
  const { pathOf, save, configOf, clientFor, whoIsKubectl } = useKubeconfigs(cluster);

  for (const key of ['tokenFile', 'token-file']) {
    it(`reads ${key}, and reads it again when the server refuses the old token`, async () => {
      await save('token', 'expired\n');
      const client = await clientFor({ [key]: 'token' });
      expect(await failure(whoAmI(client))).to.equal('Unauthorized');
      await save('token', `${cluster.plane.token}\n`);
      expect((await whoAmI(client)).groups).to.include('system:masters');
    });
  }

  it('reads a rotated token within a minute, while the old one still works', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubectl(['-n', namespace, 'create', 'serviceaccount', 'next']);
    await save('token', cluster.plane.token);
    const scheduler = { now: () => 0, schedule: () => ({ unsubscribe() {} }) };
    const client = new Client({ kubeconfig: await save('config', configOf({ tokenFile: 'token' })), scheduler });
    const first = (await whoAmI(client)).username;
    await save('token', await cluster.plane.tokenFor(namespace, 'next'));
    expect((await whoAmI(client)).username).to.equal(first);
    scheduler.now = () => 60_000;
    expect((await whoAmI(client)).username).to.equal(`system:serviceaccount:${namespace}:next`);
  });

  it('ends, when it is closed, a watch that began before its certificates were renewed', async () => {
    const time = new VirtualTime();
    const client = await clientFor({ token: cluster.plane.token }, {}, { scheduler: time });
    const namespace = await cluster.namespace();
    const { resourceVersion } = await client.listAt(ConfigMap, { namespace }, () => {});
    const events = [];
    const watch = failure(client.watch(ConfigMap, { namespace, resourceVersion }, (event) => events.push(event)));
    await cluster.client.create(configMap(namespace, 'a'));
    await eventually(() => events.length > 0);
    await save('ca.crt', `${cluster.plane.certificateAuthority}\n`);
    time.now = () => Number.MAX_SAFE_INTEGER;
    await whoAmI(client);
    await client.close();
    expect(await watch).to.match(/the client was closed$/);
  });

  it('prefers the token file to the token, unless the file is missing', async () => {
    await save('token', cluster.plane.token);
    expect(await whoAmI(await clientFor({ token: 'old', tokenFile: 'token' }))).to.eql(await whoIsKubectl());
    await rm(pathOf('token'));
    expect(await whoAmI(await clientFor({ token: cluster.plane.token, tokenFile: 'token' }))).to.eql(
      await whoIsKubectl(),
    );
  });

  it('impersonates as kubectl does, and `as` replaces all of that', async () => {
    const extra = { 'example.test/scope(s)': ['a', 'b'] };
    const user = { as: 'Zoë 李', 'as-uid': '7', 'as-groups': ['one', 'two'], 'as-user-extra': extra };
    const client = await clientFor({ token: cluster.plane.token, ...user });
    const expected = { username: 'Zoë 李', uid: '7', groups: ['one', 'two', 'system:authenticated'], extra };
    expect([await whoAmI(client), await whoIsKubectl()]).to.eql([expected, expected]);
    expect(await whoAmI(client.as('other'))).to.eql({ username: 'other', groups: ['system:authenticated'] });
  });

  it('works through kubectl proxy, and uses no credentials over plain HTTP', async () => {
    const proxy = start(cluster.plane.kubectlPath, ['proxy', '--port=0'], { env: cluster.plane.env });
    try {
      const [address] = await proxy.waitFor(/127\.0\.0\.1:\d+/);
      // kubectl proxy would pass this token on, in place of its own.
      for (const server of [`http://${address}`, address]) {
        const client = await clientFor({ token: 'wrong', as: 'auditor' }, { server });
        expect([(await whoAmI(client)).username, (await whoIsKubectl()).username]).to.eql(['auditor', 'auditor']);
      }
      const kubeconfig = await save('config', { ...configOf({}, { server: `http://${address}` }), users: null });
      expect(await whoAmI(new Client({ kubeconfig }))).to.eql(await whoIsKubectl());
    } finally {
      await proxy.stop();
    }
  });

  it("reads YAML as kubectl does, where `yes` is true, a later key wins and '' is unset", async () => {
    const kubeconfig = await save(
      'config',
      `current-context: a
contexts: [{ name: a, context: { cluster: a, user: a, namespace: '' } }]
clusters: [{ name: a, cluster: { server: '${cluster.plane.url}', insecure-skip-tls-verify: yes, proxy-url: '' } }]
users: [{ name: a, user: { token: old, token: ${cluster.plane.token}, as: '', exec: null } }]
---
`,
    );
    const client = new Client({ kubeconfig, context: '' });
    expect(await whoAmI(client)).to.eql(await whoIsKubectl());
    expect(await client.defaultNamespace()).to.equal('default');
  });

  it('names the field or the file that is wrong', async () => {
    const attempt = async (user, settings = {}) => failure(whoAmI(await clientFor(user, settings)));
    await save('empty', '\n');
    await save('text', 'hunter2');
    expect(await attempt({ exec: { command: 'x', args: 'hunter2' } })).to.equal(
      `The user "only" in ${pathOf('config')}: exec.args: Invalid input: expected array, received string`,
    );
    expect(await attempt({ tokenFile: 'empty' })).to.equal(`The token file ${pathOf('empty')} is empty.`);
    expect(await attempt({ tokenFile: 'absent' })).to.include(`Cannot read the token file ${pathOf('absent')}`);
    expect(await attempt({ 'client-certificate': 'ca.crt' })).to.include('needs both the certificate and its key');
    expect(await attempt({}, { 'certificate-authority': 'text' })).to.include('certificate-authority is not usable');
    expect(await attempt({}, { 'proxy-url': 'ftp://127.0.0.1' })).to.include('proxy-url is neither');
    expect(await attempt({}, { server: 'httpx://127.0.0.1' })).to.equal('The server "httpx://127.0.0.1" is not a URL.');
    expect(await failure(findTarget({ kubeconfig: await save('map', { users: {} }) }))).to.include('map: users: ');
  });

  it('verifies the server by its CA and name, unless told not to', async () => {
    const attempt = async (settings) => whoAmI(await clientFor({ token: cluster.plane.token }, settings));
    expect(await failure(attempt({ 'certificate-authority': undefined }))).to.include('certificate');
    expect(await failure(attempt({ 'tls-server-name': 'another.example' }))).to.include('another.example');
    expect(await attempt({ 'certificate-authority': undefined, 'insecure-skip-tls-verify': true })).to.have.property(
      'username',
    );
  });

  it('merges the files of KUBECONFIG as kubectl does, where the first of a name wins', async () => {
    const files = [
      pathOf('absent'),
      await save('empty', ''),
      await save('first', `\uFEFF${JSON.stringify(configOf({ token: 'first' }), null, 2).replaceAll('\n', '\r\n')}`),
      await save('second', configOf({ token: 'second' })),
      await save('other', configOf({ token: 'other' }, {}, 'other')),
    ];
    const env = { KUBECONFIG: files.join(delimiter) };
    expect((await findTarget({}, env)).user.token).to.equal('first');
    expect(await findTarget({ context: 'other' }, env)).to.nested.include({
      'user.token': 'other',
      namespace: 'other',
    });
    expect(await failure(findTarget({ context: 'prod' }, env))).to.include(
      'has no context "prod". It has: only, other.',
    );
  });

  it('says what is wrong with a kubeconfig, without quoting it', async () => {
    expect(await failure(findTarget({}, { KUBECONFIG: pathOf('absent') }))).to.match(/^No kubeconfig at .*absent/);
    const message = await failure(
      findTarget({ kubeconfig: await save('broken', 'users:\n- user: {token: hunter2\n  x: [') }),
    );
    expect(message)
      .to.match(/^Cannot read the kubeconfig .*broken/)
      .and.not.include('hunter2');
  });
});
