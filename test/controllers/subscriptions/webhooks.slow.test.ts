import { X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { mock } from 'node:test';
import { expect } from 'chai';
import { Deployment, kind, Secret, Service } from '../../../src/index.js';
import { issueCertificate } from '../../../src/olm/issue-certificate.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { apiOf, bundle, conversionWebhook, validatingWebhook } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, freePort, useCluster } from '../../support/index.js';

const decode = (secret, key) => Buffer.from(secret.data[key], 'base64').toString();
const encode = (text) => Buffer.from(text).toString('base64');

/** Admits a Thing unless it is called `bad`, and converts by marking it. */
function answer({ apiVersion, kind, request: { uid, object, objects, desiredAPIVersion } }) {
  const convertedObjects = objects?.map((each) => ({ ...each, apiVersion: desiredAPIVersion, converted: true }));
  const response = objects
    ? { convertedObjects, result: { status: 'Success' } }
    : { allowed: object.metadata.name !== 'bad', status: { message: 'no bad things' } };
  return JSON.stringify({ apiVersion, kind, response: { uid, ...response } });
}

describe("An operator's webhooks", () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster);
  const [pkg, secretName] = ['hooks', 'hooks-service-cert'];
  const server = createServer(async (request, response) =>
    response.setHeader('content-type', 'application/json').end(answer(await json(request))),
  );
  let user;
  let made = 0;

  const create = (name = `thing-${++made}`) =>
    cluster.client.create({
      apiVersion: `${apiOf(pkg).group}/v1`,
      kind: 'Thing',
      metadata: { name, namespace: user.namespace },
    });
  const podAnnotations = async () => (await user.get(Deployment, pkg)).spec.template.metadata.annotations;
  const serve = (secret) => {
    server.setSecureContext({ cert: decode(secret, 'tls.crt'), key: decode(secret, 'tls.key') });
    server.closeAllConnections();
  };

  before(async () => {
    const port = { containerPort: await freePort() };
    const webhooks = [validatingWebhook(pkg, port), conversionWebhook(pkg, port)];
    user = await tenant(cluster, [bundle(pkg, '1.0.0', { crd: ['v1', 'v2'], modes: ['AllNamespaces'], webhooks })]);
    await user.subscribe(pkg);
    await user.installed(pkg, 'hooks.v1.0.0');
    serve(await user.get(Secret, secretName));
    await once(
      server.listen(port.containerPort, (await user.get(Service, 'hooks-service')).spec.clusterIP),
      'listening',
    );
  });
  after(() => server.close().closeAllConnections());

  it('are called by the API server, which trusts the issued certificate', async () => {
    await eventually(
      async () => void expect(await create('bad').catch((error) => error.message)).to.include('no bad things'),
    );
    const { metadata } = await create();
    expect(await user.get(kind(apiOf(pkg, 'v2')), metadata.name)).to.include({ converted: true });
  });

  it('have a key that no slice holds, and that a restart keeps', async () => {
    const secret = await user.get(Secret, secretName);
    const slices = JSON.stringify(await user.list(ResourceSlice));
    expect(slices).to.not.include(secret.data['tls.key']).and.not.include('PRIVATE KEY');
    const annotations = await podAnnotations();

    await weir.restart();
    await user.patch(Subscription, pkg, { spec: { config: { annotations: { again: 'yes' } } } });
    await eventually(async () => void expect(await podAnnotations()).to.deep.equal({ ...annotations, again: 'yes' }));
    expect(await user.get(Secret, secretName)).to.deep.equal(secret);
  });

  it('get a new certificate before the old one expires, and both are trusted while the pods restart', async () => {
    const { certificate, key, authority } = await issueCertificate(
      [`hooks-service.${user.namespace}.svc`],
      Date.now() + 3600_000,
    );
    const annotations = await podAnnotations();
    const expiring = await user.patch(Secret, secretName, {
      data: { 'tls.crt': encode(certificate), 'tls.key': encode(key), 'ca.crt': encode(authority) },
    });
    await eventually(
      async () => (await podAnnotations())['weir.dev/certificate'] !== annotations['weir.dev/certificate'],
    );

    const renewed = await user.get(Secret, secretName);
    const days = (Date.parse(new X509Certificate(decode(renewed, 'tls.crt')).validTo) - Date.now()) / 86_400_000;
    expect(Math.round(days)).to.equal(730);
    for (const secret of [expiring, renewed]) {
      serve(secret);
      await eventually(() => create());
    }
  });

  it('get a new certificate when the Secret is deleted or damaged', async () => {
    for (const harm of [
      () => user.delete(Secret, secretName),
      () => user.patch(Secret, secretName, { data: { 'tls.key': encode('junk') } }),
    ]) {
      const old = await user.get(Secret, secretName);
      await harm();
      await eventually(async () => (await user.get(Secret, secretName)).data['tls.crt'] !== old.data['tls.crt']);
      serve(await user.get(Secret, secretName));
      await eventually(() => create());
    }
  });

  it('get a new certificate when the system clock steps to near its end, dated by that clock', async () => {
    const issuedAt = async () =>
      Date.parse(new X509Certificate(decode(await user.get(Secret, secretName), 'tls.crt')).validFrom);
    const later = Date.now() + 710 * 86_400_000;
    const now = mock.method(Date, 'now', () => later);
    try {
      await user.annotate(pkg, { touched: 'yes' });
      await eventually(async () => void expect(await issuedAt()).to.be.closeTo(later - 3600_000, 1000));
    } finally {
      now.mock.restore();
    }
  });
});
