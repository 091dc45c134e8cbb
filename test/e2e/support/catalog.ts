import { loadAll } from 'js-yaml';
import { readFileSync } from 'node:fs';
import { ensurePrograms } from '../../../src/testing/programs.js';
import { pusherTo } from '../../olm/catalog/support/registry.js';
import { bundle, catalogFile, chain, validatingWebhook } from '../../olm/support/bundles.js';
import { crane } from '../../support/index.js';
import { cluster, namespaceNamed, serverDeployment } from './cluster.js';
import { succeed } from './commands.js';
import { buildEchoOperator, loadCrane } from './images.js';

/** Operators that do nothing. Each has the versions 1.0.0 and 1.1.0. */
export const idlers = Array.from({ length: 8 }, (_, index) => `idler${index}`);

/** The content of `--registries-config` that sends Weir to the test's registry. */
export const registries = {
  mirrors: { 'quay.io': ['mirror.test:5000'] },
  hosts: { 'mirror.test:5000': { plainHttp: true } },
};

/** The node has no DNS, so a pod finds that name in its hosts file. */
export const registryAlias = { ip: '', hostnames: ['mirror.test'] };

/** A container runtime speaks plain HTTP to `localhost`, so the registry listens on the node's own network. */
const registryHost = 'localhost:5000';

/** Starts a registry in the cluster, with a catalog in the place of OperatorHub.io's, its bundles and their operator. */
export async function serveCatalog() {
  const image = await loadCrane();
  const args = ['registry', 'serve', '--address=:5000'];
  const registry = serverDeployment('e2e', 'registry', 5000, { image, args }, { hostNetwork: true });
  await cluster.apply(namespaceNamed('e2e'), registry);
  await cluster.rolledOut('e2e', 'registry');
  registryAlias.ip = (await cluster.pods('e2e'))[0].status.podIP;

  const { address, stop } = await cluster.forward('e2e', 'registry', 5000);
  const bundles = [await echoBundle(address), ...otherBundles(image)];
  const push = pusherTo(address);
  for (const each of bundles) {
    const name = `e2e/${each.package}-bundle:${each.csv.spec.version}`;
    await push.image(name, [bundleFiles(each)], { labels: {} });
    each.image = `quay.io/${name}`;
  }
  await push.image('operatorhubio/catalog', [{ 'configs/catalog.json': readFileSync(catalogFile(bundles)) }]);
  await stop();
}

/** Its CRD and its rules are those that the program prints. */
async function echoBundle(address: string) {
  const { archive, print } = await buildEchoOperator();
  const pushed = await succeed((await ensurePrograms(crane)).crane, ['push', archive, `${address}/e2e/echo:1`]);
  const rbac = loadAll(await print('rbac'));
  const permissionsIn = (kind) => [{ serviceAccountName: 'echo', rules: rbac.find((one) => one.kind === kind).rules }];
  const rules = [{ apiGroups: ['echo.example.com'], apiVersions: ['v1'], operations: ['*'], resources: ['echoes'] }];
  const echo = bundle('echo', '1.0.0', {
    objects: loadAll(await print('crds')),
    clusterPermissions: permissionsIn('ClusterRole'),
    webhooks: [
      validatingWebhook('echo', {
        rules: [{ ...rules[0], operations: ['CREATE'] }],
        containerPort: 443,
        targetPort: 9443,
      }),
    ],
    spec: { customresourcedefinitions: { owned: [{ name: 'echoes.echo.example.com', version: 'v1', kind: 'Echo' }] } },
    container: {
      image: pushed.trim().replace(address, registryHost),
      args: ['run', '--leader-elect', '--health-probe-bind-address=:8081'],
      readinessProbe: { httpGet: { path: '/readyz', port: 8081 }, periodSeconds: 1 },
      // A Service sends calls to a deleted pod for a moment longer.
      lifecycle: { preStop: { sleep: { seconds: 5 } } },
      securityContext: { readOnlyRootFilesystem: true, runAsNonRoot: true },
    },
  });
  echo.csv.spec.install.spec.permissions = permissionsIn('Role');
  return echo;
}

function otherBundles(image: string) {
  const args = ['registry', 'serve', '--address=:5000'];
  const readinessProbe = { tcpSocket: { port: 5000 }, periodSeconds: 1 };
  const versions = (name, change) =>
    chain(name, ['1.0.0', '1.1.0'], (version) => ({
      pod: { terminationGracePeriodSeconds: 1 },
      container: { image, args, readinessProbe, ...(version === '1.1.0' && change) },
    }));
  return [
    ...idlers.flatMap((name) => versions(name, { env: [{ name: 'NEWER', value: 'true' }] })),
    ...versions('crashing', { args: ['no-such-command'] }),
    ...versions('unpublished', { image: `${registryHost}/e2e/unpublished:1.1.0` }),
  ];
}

function bundleFiles({ package: name, csv, objects }) {
  const prefix = 'operators.operatorframework.io.bundle';
  const annotations = {
    [`${prefix}.mediatype.v1`]: 'registry+v1',
    [`${prefix}.package.v1`]: name,
    [`${prefix}.channels.v1`]: 'stable',
  };
  const manifests = [csv, ...objects].map((object, index) => [`manifests/${index}.yaml`, JSON.stringify(object)]);
  return { ...Object.fromEntries(manifests), 'metadata/annotations.yaml': JSON.stringify({ annotations }) };
}
