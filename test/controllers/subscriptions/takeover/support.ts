import { expect } from 'chai';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { kindOf, Secret, Service } from '../../../../src/index.js';
import { eventually } from '../../../support/index.js';

const kinds = Object.entries({
  v1: 'ConfigMap Secret Service ServiceAccount',
  'apps/v1': 'Deployment',
  'apiextensions.k8s.io/v1': 'CustomResourceDefinition',
  'rbac.authorization.k8s.io/v1': 'Role RoleBinding ClusterRole ClusterRoleBinding',
  'admissionregistration.k8s.io/v1': 'MutatingWebhookConfiguration ValidatingWebhookConfiguration',
  'operators.coreos.com/v1alpha1': 'ClusterServiceVersion InstallPlan',
  'operators.coreos.com/v2': 'OperatorCondition',
  'operators.coreos.com/v1': 'Operator',
}).flatMap(([apiVersion, names]) => names.split(' ').map((kind) => kindOf({ apiVersion, kind })));

export const idOf = ({ kind, metadata }) => `${kind} ${metadata.namespace ?? ''}/${metadata.name}`;

/** The API server makes these in its own time, also after a reset. */
const isTheServers = ({ metadata }) => metadata.managedFields?.every(({ manager }) => manager === 'kube-apiserver');

/** Every object of the kinds that an install makes, less an OperatorGroup's own roles and the API server's objects. */
export async function everything(client) {
  const lists = await Promise.all(kinds.map(async (kind) => ((await client.discover(kind)) ? client.list(kind) : [])));
  return lists.flat().filter((each) => !each.metadata.name.startsWith('olm.og.') && !isTheServers(each));
}

/** The objects that one of OLM's field managers has a share of, apart from the records that Weir goes on using. */
export async function stillOlms(client) {
  const isOlms = ({ manager, subresource }) => ['olm', 'catalog', 'olm.install'].includes(manager) && !subresource;
  const isRecord = ({ kind, metadata }) =>
    ['ClusterServiceVersion', 'OperatorCondition'].includes(kind) && !metadata.labels?.['olm.managed'];
  return (await everything(client))
    .filter((each) => each.metadata.managedFields?.some(isOlms) && !isRecord(each))
    .map(idOf);
}

/** Waits until nothing is OLM's any more, or nothing whose kind, namespace or name has `word` in it. */
export const takenOver = (client, timeout = 30_000, word = '') =>
  eventually(
    async () => void expect((await stillOlms(client)).filter((id) => id.includes(word)).join('\n')).to.equal(''),
    { timeout },
  );

/**
 * Stands in for an operator's pod: it serves, at its Service's address, the certificate that the Secret holds now, and
 * never another. It admits every object but one called `bad`, and converts by changing `apiVersion`.
 */
export async function serveWebhooks(client, namespace, deployment) {
  const { data } = await client.get(Secret, { namespace, name: `${deployment}-service-cert` });
  const { spec } = await client.get(Service, { namespace, name: `${deployment}-service` });
  const [cert, key] = ['tls.crt', 'tls.key'].map((name) => Buffer.from(data[name], 'base64'));
  const server = createServer({ cert, key }, async (incoming, outgoing) => {
    const { apiVersion, kind, request } = await json(incoming);
    const convertedObjects = request.objects?.map((each) => ({ ...each, apiVersion: request.desiredAPIVersion }));
    const response = convertedObjects
      ? { convertedObjects, result: { status: 'Success' } }
      : { allowed: request.object.metadata.name !== 'bad', status: { message: 'no bad names' } };
    // Each call then takes a new handshake, and so shows whether the certificate is still trusted.
    outgoing.setHeaders(new Headers({ 'content-type': 'application/json', connection: 'close' }));
    outgoing.end(JSON.stringify({ apiVersion, kind, response: { uid: request.uid, ...response } }));
  });
  await once(server.listen(spec.ports[0].port, spec.clusterIP), 'listening');
  return () => server.close().closeAllConnections();
}

/** Once `check` has passed, calls it again and again. The function that it returns stops that, and gives the failures. */
export async function keepChecking(check: () => Promise<unknown>) {
  await eventually(async () => void (await check()), { timeout: 30_000 });
  const result = { calls: 0, failures: [] };
  let stopped = false;
  const loop = (async () => {
    for (; !stopped; result.calls++) {
      await check().catch((error) => result.failures.push(error.message));
      await sleep(10);
    }
  })();
  return async () => {
    stopped = true;
    await loop;
    return result;
  };
}

/** Throws unless the webhook is called: it has to admit this object, and refuse it under the name `bad`. */
export async function callWebhook(client, object) {
  const create = (name) => client.create({ ...object, metadata: { ...object.metadata, name } }, { dryRun: true });
  await create('good');
  expect(await create('bad').then(() => 'admitted', String)).to.include('no bad names');
}

export async function assertMay(client, user, resourceAttributes) {
  const spec = { user, resourceAttributes };
  const review = { apiVersion: 'authorization.k8s.io/v1', kind: 'SubjectAccessReview', metadata: {}, spec };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  const { status } = await client.request({ method: 'POST', path, body: review });
  expect(status.allowed, JSON.stringify(spec)).to.equal(true);
}
