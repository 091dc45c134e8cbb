import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { temporaryFolder } from '../../support/folder.js';

const allModes = ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'];

export const groupOf = (pkg) => `${pkg}.example.com`;
export const crdNameOf = (pkg) => `things.${groupOf(pkg)}`;
export const apiOf = (pkg, version = 'v1') => ({ group: groupOf(pkg), version, kind: 'Thing' });

/** A CRD that stores the last of its versions. */
export function crdOf(pkg, versions = ['v1'], description = 'A thing.') {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: crdNameOf(pkg) },
    spec: {
      group: groupOf(pkg),
      scope: 'Namespaced',
      names: { kind: 'Thing', plural: 'things' },
      versions: versions.map((name) => ({
        name,
        served: true,
        storage: name === versions.at(-1),
        schema: { openAPIV3Schema: { type: 'object', description, 'x-kubernetes-preserve-unknown-fields': true } },
      })),
    },
  };
}

export const configMap = (name, data = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });

export const validatingWebhook = (pkg, fields = {}) => ({
  type: 'ValidatingAdmissionWebhook',
  generateName: `check.${groupOf(pkg)}`,
  deploymentName: pkg,
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  webhookPath: '/check',
  rules: [{ apiGroups: [groupOf(pkg)], apiVersions: ['v1'], operations: ['CREATE'], resources: ['things'] }],
  ...fields,
});

export const conversionWebhook = (pkg, fields = {}) => ({
  type: 'ConversionWebhook',
  generateName: `convert.${groupOf(pkg)}`,
  deploymentName: pkg,
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  conversionCRDs: [crdNameOf(pkg)],
  ...fields,
});

/**
 * A small operator called `PKG.vVERSION`: a Deployment and an account named for the package, a role, and a CRD for each
 * list of versions in `crd` (none by default). `replaces` and `skips` take versions.
 */
export function bundle(pkg, version, options = {}) {
  const { channels = ['stable'], modes = allModes, crd, objects = [], properties = [], skipRange } = options;
  const nameOf = (each) => `${pkg}.v${each}`;
  const labels = options.selector ?? { app: pkg };
  const container = { name: 'manager', image: `example.com/${pkg}:${version}`, ...options.container };
  const pod = { serviceAccountName: pkg, containers: [container], ...options.pod };
  const csv = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: nameOf(version), namespace: 'placeholder', annotations: options.annotations },
    spec: {
      displayName: `The ${pkg} operator`,
      version,
      installModes: allModes.map((type) => ({ type, supported: modes.includes(type) })),
      customresourcedefinitions: {
        owned: (crd ?? []).map((each) => ({ name: crdNameOf(pkg), version: each, kind: 'Thing' })),
      },
      webhookdefinitions: options.webhooks,
      install: {
        strategy: 'deployment',
        spec: {
          deployments: [
            { name: pkg, spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } } },
          ],
          permissions: [
            { serviceAccountName: pkg, rules: [{ apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }] },
          ],
          clusterPermissions: options.clusterPermissions,
        },
      },
      ...options.spec,
    },
  };
  return {
    package: pkg,
    channels,
    csv,
    objects: [...(crd ? [crdOf(pkg, crd, `From ${version}.`)] : []), ...objects],
    entry: {
      name: nameOf(version),
      replaces: options.replaces && nameOf(options.replaces),
      skips: options.skips?.map(nameOf),
      skipRange,
    },
    properties: [
      { type: 'olm.package', value: { packageName: pkg, version } },
      ...(crd ?? []).map((each) => ({ type: 'olm.gvk', value: apiOf(pkg, each) })),
      ...properties,
    ],
  };
}

/** Versions that each replace the one before. `optionsOf` gives one version's options. */
export const chain = (pkg, versions, optionsOf = () => ({})) =>
  versions.map((version, at) => bundle(pkg, version, { replaces: versions[at - 1], ...optionsOf(version) }));

export const needsPackage = (packageName, versionRange) => ({
  type: 'olm.package.required',
  value: { packageName, versionRange },
});
export const needsApi = (pkg) => ({ type: 'olm.gvk.required', value: apiOf(pkg) });

/** Writes bundles, and any documents with a `schema`, as a file-based catalog. A package's first channel is its default. */
export function catalogFile(items) {
  const bundles = items.filter((item) => !item.schema);
  const inlined = (object) => ({
    type: 'olm.bundle.object',
    value: { data: Buffer.from(JSON.stringify(object)).toString('base64') },
  });
  const documents = [...new Set(bundles.map((each) => each.package))].flatMap((name) => {
    const own = bundles.filter((each) => each.package === name);
    const channels = [...new Set(own.flatMap((each) => each.channels))];
    return [
      { schema: 'olm.package', name, defaultChannel: channels[0] },
      ...channels.map((channel) => ({
        schema: 'olm.channel',
        package: name,
        name: channel,
        entries: own.filter((each) => each.channels.includes(channel)).map(({ entry }) => entry),
      })),
      ...own.map(({ entry, csv, objects, properties, image }) => ({
        schema: 'olm.bundle',
        package: name,
        name: entry.name,
        image,
        properties: [...properties, ...(image ? [] : [csv, ...objects].map(inlined))],
      })),
    ];
  });
  const path = join(temporaryFolder(), 'catalog.json');
  writeFileSync(
    path,
    [...documents, ...items.filter((item) => item.schema)].map((each) => JSON.stringify(each)).join('\n'),
  );
  return path;
}

/** A catalog as resolution sees it. */
export async function viewOf(items, name = 'catalog') {
  const { catalog } = await readCatalog([catalogFile(items)]);
  return { name, namespace: 'olm', uid: name, priority: 0, settled: true, catalog };
}

export function subscriptionTo(pkg, { namespace = 'team', name = pkg, annotations, labels, ...spec } = {}) {
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'Subscription',
    metadata: { name, namespace, annotations, labels },
    spec: { name: pkg, source: 'catalog', sourceNamespace: 'olm', ...spec },
  };
}
