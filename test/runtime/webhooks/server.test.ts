import { expect } from 'chai';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { request } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { ConfigMap, Manager } from '../../../src/index.js';
import { issueCertificate } from '../../../src/olm/issue-certificate.js';
import { RecordingClient, VirtualTime } from '../../../src/testing/index.js';
import { recordingLog } from '../../graph/support.js';
import { eventually, temporaryFolder } from '../../support/index.js';
import { configMap } from '../support.js';

describe('the webhook server', () => {
  const path = '/validate--v1-configmap';
  const review = JSON.stringify({ request: { uid: 'a', operation: 'CREATE', object: configMap('a', 'b') } });
  let manager, time, folder, issued, validate;

  const issue = () => issueCertificate(['hooks.example'], Date.now() + 3_600_000);
  const mount = (name, pem) => writeFileSync(join(folder, name), pem);
  beforeEach(async () => {
    [time, folder, issued, validate] = [new VirtualTime(), temporaryFolder(), await issue(), () => {}];
    mount('tls.crt', issued.certificate);
    mount('tls.key', issued.key);
    const options = { webhookBindAddress: '127.0.0.1:0', webhookCertDir: folder, log: recordingLog() };
    manager = new Manager({ client: new RecordingClient(), scheduler: time, ...options });
    manager.webhook(ConfigMap, { validate: (...args) => validate(...args) });
  });
  afterEach(() => manager.stop());

  function post(body = review, { to = path, ...options } = {}) {
    const trust = { ca: issued.authority, servername: 'hooks.example', agent: false };
    const outgoing = request(manager.urls.webhooks + to, { method: 'POST', ...trust, ...options }).end(body);
    const answer = once(outgoing, 'response').then(
      async ([response]) => `${response.statusCode} ${await text(response)}`,
    );
    return Object.assign(answer, { outgoing });
  }

  it('takes a renewed certificate, and keeps the old one while that is half written', async () => {
    await manager.start();
    const renewed = await issue();
    mount('tls.crt', renewed.certificate);
    await time.advance(2000);
    await eventually(() => manager.log.lines.some(({ message }) => message.includes('Keeping the webhooks')));
    expect(await post()).to.match(/^200/);

    mount('tls.key', renewed.key);
    await time.advance(2000);
    await eventually(async () => expect(await post(review, { ca: renewed.authority })).to.match(/^200/));
  });

  it('does not start without a certificate, and says what to do', async () => {
    mount('tls.key', '');
    expect(await manager.start().catch(String))
      .to.include(`no usable certificate in ${folder}`)
      .and.include('--webhook-bind-address=0');
  });

  it('refuses what is no review, and a large body unread', async () => {
    await manager.start();
    for (const body of ['', '{', '{}', 'null']) expect(await post(body)).to.match(/^400 This is no review/);
    expect(await post('', { method: 'GET' })).to.match(/^405/);
    expect(await post(review, { to: '/convert' })).to.equal(`404 Not found. Try ${path}.\n`);
    expect(await post('', { headers: { 'content-length': 2 ** 30 } })).to.match(/^413/);
    expect(await post(review, { headers: { 'transfer-encoding': 'chunked' } })).to.match(/^411/);
    expect(JSON.parse((await post()).slice(4)).response).to.deep.equal({ uid: 'a', allowed: true, warnings: [] });
  });

  it('answers a request that is under way before it stops, and aborts a hook that nobody waits for', async () => {
    const calls = [];
    validate = (_, { signal }) => new Promise((resolve) => calls.push({ signal, resolve }));
    await manager.start();
    const abandoned = post();
    await eventually(() => calls.length === 1);
    abandoned.outgoing.destroy();
    await Promise.all([abandoned.catch(() => {}), once(calls[0].signal, 'abort')]);

    const pending = post();
    await eventually(() => calls.length === 2);
    await once(
      connect(Number(new URL(manager.urls.webhooks).port), '127.0.0.1').on('error', () => {}),
      'connect',
    );
    const stopped = manager.stop();
    await eventually(() =>
      post('').then(
        () => false,
        () => true,
      ),
    );
    calls[1].resolve('too late');
    expect(await pending).to.include('too late');
    await stopped;
  });
});
