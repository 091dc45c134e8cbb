import { expect } from 'chai';
import { once } from 'node:events';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { delimiter, join } from 'node:path';
import { Client } from '../../src/index.js';
import { findTarget } from '../../src/kube/kubeconfig.js';
import { VirtualTime } from '../../src/testing/index.js';
import { eventually, useCluster } from '../support/index.js';

const failure = (call) =>
  call.then(
    () => expect.fail('It succeeded.'),
    (error) => error.message,
  );

describe('credentials and kubeconfigs', () => {
  const cluster = useCluster();
  let folder, namespace;
  beforeEach(async () => {
    namespace = await cluster.namespace();
    await mkdir((folder = join(cluster.plane.folder, namespace)));
    await writeFile(join(folder, 'ca.crt'), cluster.plane.certificateAuthority);
  });

  const configOf = (user, settings = {}, name = 'only') => ({
    'current-context': name,
    contexts: [{ name, context: { cluster: name, user: name, namespace: name } }],
    clusters: [{ name, cluster: { server: cluster.plane.url, 'certificate-authority': 'ca.crt', ...settings } }],
    users: [{ name, user }],
  });
  const save = async (name, content) => {
    await writeFile(join(folder, name), typeof content === 'string' ? content : JSON.stringify(content), {
      mode: 0o700,
    });
    return join(folder, name);
  };
  const clientFor = async (user, settings) =>
    new Client({ kubeconfig: await save('config', configOf(user, settings)) });
  const whoAmI = async (client) => {
    const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
    return (await client.request({ method: 'POST', path: '/apis/authentication.k8s.io/v1/selfsubjectreviews', body }))
      .status.userInfo;
  };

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

  it('runs an exec plugin once, and again when the server refuses what it gave', async () => {
    const plugin = `#!${process.execPath}
      const fs = require('node:fs');
      fs.appendFileSync(process.env.CALLS, '.');
      const token = fs.readFileSync(process.env.CALLS).length === 1 ? 'revoked' : process.argv[2];
      const { apiVersion, kind } = JSON.parse(process.env.KUBERNETES_EXEC_INFO);
      console.log(JSON.stringify({ apiVersion, kind, status: { token, expirationTimestamp: '2999-01-01T00:00:00Z' } }));`;
    await save('plugin.cjs', plugin);
    const calls = join(folder, 'calls');
    const exec = {
      apiVersion: 'client.authentication.k8s.io/v1',
      command: './plugin.cjs',
      args: [cluster.plane.token],
      env: [{ name: 'CALLS', value: calls }],
    };
    const client = await clientFor({ exec });
    for (let n = 0; n < 3; n++) expect((await whoAmI(client)).groups).to.include('system:masters');
    expect(await readFile(calls, 'utf8')).to.equal('..');
  });

  it('runs an exec plugin anew after one that hung', async () => {
    const plugin = `#!${process.execPath}
      const fs = require('node:fs');
      const [, , marker, token] = process.argv;
      if (fs.existsSync(marker)) console.log(JSON.stringify({ status: { token } }));
      else fs.writeFileSync(marker, ''), fs.watch(marker, () => process.exit(1));`;
    const marker = join(folder, 'marker');
    const exec = { command: await save('hangs.cjs', plugin), args: [marker, cluster.plane.token] };
    const time = new VirtualTime();
    const client = new Client({ kubeconfig: await save('config', configOf({ exec })), scheduler: time });
    const first = failure(whoAmI(client));
    await eventually(() => readFile(marker));
    await time.advance(30_000);
    expect(await first).to.include('no complete answer');
    expect((await whoAmI(client)).groups).to.include('system:masters');
    await writeFile(marker, 'stop');
  });

  it("impersonates the kubeconfig's user and groups", async () => {
    const client = await clientFor({ token: cluster.plane.token, as: 'auditor', 'as-groups': ['one', 'two'] });
    expect(await whoAmI(client)).to.deep.equal({ username: 'auditor', groups: ['one', 'two', 'system:authenticated'] });
  });

  it('verifies the server by its CA and name, unless told not to', async () => {
    const attempt = async (settings) => whoAmI(await clientFor({ token: cluster.plane.token }, settings));
    expect(await failure(attempt({ 'certificate-authority': undefined }))).to.include('certificate');
    expect(await failure(attempt({ 'tls-server-name': 'another.example' }))).to.include('another.example');
    expect(await attempt({ 'certificate-authority': undefined, 'insecure-skip-tls-verify': true })).to.have.property(
      'username',
    );
  });

  it("goes through the kubeconfig's proxy, and keeps the tunnel open", async () => {
    const tunnels = [];
    const proxy = createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url);
      const upstream = connect(cluster.plane.port, '127.0.0.1', () => socket.write('HTTP/1.1 200 OK\r\n\r\n'));
      socket
        .on('close', () => upstream.destroy())
        .on('error', () => {})
        .pipe(upstream)
        .on('error', () => {})
        .pipe(socket);
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const client = await clientFor(
      { token: cluster.plane.token },
      { 'proxy-url': `http://127.0.0.1:${proxy.address().port}` },
    );
    try {
      for (let n = 0; n < 3; n++) await whoAmI(client);
      expect(tunnels).to.deep.equal([`127.0.0.1:${cluster.plane.port}`]);
    } finally {
      await client.close();
      proxy.close();
    }
  });

  it('merges the files of KUBECONFIG as kubectl does, where the first of a name wins', async () => {
    const files = [
      join(folder, 'absent'),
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
    expect(await failure(findTarget({}, { KUBECONFIG: join(folder, 'absent') }))).to.match(
      /^No kubeconfig at .*absent/,
    );
    const message = await failure(
      findTarget({ kubeconfig: await save('broken', 'users:\n- user: {token: hunter2\n  x: [') }),
    );
    expect(message)
      .to.match(/^Cannot read the kubeconfig .*broken/)
      .and.not.include('hunter2');
  });
});
