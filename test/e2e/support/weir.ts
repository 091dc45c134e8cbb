import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { ClusterServiceVersion, Subscription } from '../../../src/types/olm/index.js';
import { subscriptionTo } from '../../olm/support/bundles.js';
import { root, temporaryFolder } from '../../support/index.js';
import { registries, registryAlias } from './catalog.js';
import { cluster, eventually } from './cluster.js';

/** Applies `base` with the test's registry in the place of the public one, and waits for Weir's pods. */
export async function deployWithMirror(
  base: string,
  { volumes = [], mounts = [], generators = [], files, images } = {},
) {
  const folder = temporaryFolder();
  const metadata = { name: 'weir', namespace: 'weir-system' };
  const spec = {
    hostAliases: [registryAlias],
    containers: [{ name: 'weir', volumeMounts: [{ name: 'registries', mountPath: '/etc/weir' }, ...mounts] }],
    volumes: [{ name: 'registries', configMap: { name: 'registries' } }, ...volumes],
  };
  const flag = {
    op: 'add',
    path: '/spec/template/spec/containers/0/args/-',
    value: '--registries-config=/etc/weir/registries.yaml',
  };
  const kustomization = {
    resources: [relative(folder, resolve(root, base))],
    images,
    configMapGenerator: [{ name: 'registries', namespace: 'weir-system', files: ['registries.yaml'] }, ...generators],
    patches: [
      { patch: JSON.stringify({ apiVersion: 'apps/v1', kind: 'Deployment', metadata, spec: { template: { spec } } }) },
      { target: { kind: 'Deployment', name: 'weir' }, patch: JSON.stringify([flag]) },
    ],
  };
  const content = {
    ...files,
    'registries.yaml': JSON.stringify(registries),
    'kustomization.yaml': JSON.stringify(kustomization),
  };
  for (const [name, text] of Object.entries(content)) writeFileSync(join(folder, name), text);
  await cluster.kubectl(`apply --server-side -k ${folder}`);
  await cluster.rolledOut('weir-system', 'weir');
}

export const weirPods = () => cluster.pods('weir-system');

/** The name of the pod that holds the Lease. */
export const leader = () =>
  eventually(async () => {
    const holder = await cluster.kubectl('-n weir-system get lease weir -o jsonpath={.spec.holderIdentity}');
    const [name] = holder.split('_');
    return (await weirPods()).some(({ metadata }) => metadata.name === name) && name;
  });

export const metricsOf = (pod: string) =>
  cluster.kubectl(`get --raw /api/v1/namespaces/weir-system/pods/${pod}:8080/proxy/metrics`);

const hub = { namespace: 'operators', source: 'operatorhubio-catalog' };

/** Subscribes as OperatorHub.io's snippets do, up to this version. */
export function subscribe(names: string[], version = '1.0.0') {
  const annotations = { 'weir.dev/version': `<=${version}` };
  return cluster.apply(...names.map((name) => subscriptionTo(name, { ...hub, annotations })));
}

export const subscriptionOf = (name: string) => cluster.client.get(Subscription, { namespace: 'operators', name });

export const raisedConditions = async (name: string) =>
  ((await subscriptionOf(name)).status?.conditions ?? []).filter(({ status }) => status === 'True');

/** Waits until each operator runs in this version. */
export async function running(names: string[], version = '1.0.0') {
  for (const name of names) {
    await eventually(async () => {
      const { status } = await subscriptionOf(name);
      const csv = await cluster.client.get(ClusterServiceVersion, { ...hub, name: `${name}.v${version}` });
      const why = JSON.stringify([status?.conditions, csv?.status?.message]);
      expect([status?.state, csv?.status?.phase], why).to.eql(['AtLatestKnown', 'Succeeded']);
    });
  }
}

/** Creates an Echo, which has to pass the webhook, and waits for the operator's copy. */
export async function echo(name: string, text: string) {
  await cluster.client.create(echoOf(name, text));
  await eventually(async () =>
    expect(await cluster.kubectl(`-n operators get configmap ${name} -o jsonpath={.data.text}`)).to.equal(text),
  );
}

export const echoOf = (name: string, text: string) => ({
  apiVersion: 'echo.example.com/v1',
  kind: 'Echo',
  metadata: { namespace: 'operators', name },
  spec: { text },
});
