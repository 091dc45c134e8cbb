import { readdirSync } from 'node:fs';
import { canonicalJson, digest } from '../../../src/formats/digest.js';
import { readBundleFolder } from '../../../src/olm/catalog/folder.js';
import { dataPath } from '../../support/index.js';

export const recordingFile = new URL('recording.json', import.meta.url);

/** Given to every other version, so that the order in which config is merged is compared too. */
const config = {
  env: [
    { name: 'WATCH_NAMESPACE', value: 'replaced' },
    { name: 'ADDED', value: '1' },
  ],
  envFrom: [{ configMapRef: { name: 'settings' } }],
  volumes: [{ name: 'scratch', emptyDir: {} }],
  volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
  tolerations: [{ key: 'dedicated', operator: 'Exists' }],
  resources: { limits: { cpu: '2' } },
  nodeSelector: { disk: 'ssd' },
  annotations: { added: 'yes', capabilities: 'loses' },
};

/** Each real bundle in each install mode that it supports. A package has its own namespaces, with fixed names. */
export async function installs() {
  const all = [];
  for (const pkg of readdirSync(dataPath('olm/bundles')).sort()) {
    const [own, first, second] = ['own', 'first', 'second'].map((name) => `${name}-${digest(pkg).slice(0, 6)}`);
    const modes = { AllNamespaces: [], OwnNamespace: [own], SingleNamespace: [first], MultiNamespace: [first, second] };
    for (const [index, version] of readdirSync(dataPath('olm/bundles', pkg)).sort().entries()) {
      const folder = dataPath('olm/bundles', pkg, version);
      const bundle = await readBundleFolder(folder);
      for (const { type: mode } of bundle.csv.spec.installModes.filter(({ supported }) => supported)) {
        const places = { namespace: own, namespaces: { own, first, second }, targets: modes[mode] };
        const id = `${pkg} ${version} ${mode}`;
        all.push({ id, pkg, index, mode, folder, bundle, ...places, config: index % 2 ? undefined : config });
      }
    }
  }
  return all;
}

const hashOf = (data) => digest(canonicalJson(data ?? null));

/** A rule as single rights, so that it does not matter how those are grouped. */
function rightsIn({ verbs, apiGroups = [], resources = [], resourceNames, nonResourceURLs = [] }): string[] {
  const names = resourceNames?.length ? resourceNames.map((name) => `/${name}`) : [''];
  const things = apiGroups.flatMap((group) =>
    resources.flatMap((each) => names.map((name) => `${each}.${group}${name}`)),
  );
  return verbs.flatMap((verb) => [...things, ...nonResourceURLs].map((thing) => `${verb} ${thing}`));
}

/**
 * What the operator's accounts may do in each place, given a cluster's roles and bindings. Rights that the bundle spells
 * out are kept as a digest, and the others in words. A right in the whole cluster is listed there alone.
 */
export function rightsOf({ bundle, namespace, namespaces }, objects) {
  const { permissions = [], clusterPermissions = [], deployments } = bundle.csv.spec.install.spec;
  const granting = [...permissions, ...clusterPermissions, ...bundle.objects];
  const spelledOut = new Set(granting.flatMap(({ rules }) => rules ?? []).flatMap(rightsIn));
  const accounts = [...granting, ...deployments.map(({ spec }) => spec.template.spec)].flatMap(
    ({ serviceAccountName }) => serviceAccountName ?? [],
  );
  const heldIn = (place) =>
    objects
      .filter(({ roleRef, metadata }) => roleRef && metadata.namespace === place)
      .flatMap(({ roleRef, subjects = [] }) => {
        const role = objects.find(
          ({ kind, metadata }) =>
            kind === roleRef.kind &&
            metadata.name === roleRef.name &&
            (kind !== 'Role' || metadata.namespace === place),
        );
        const rights = role ? (role.rules ?? []).flatMap(rightsIn) : [];
        return subjects
          .filter((each) => each.kind === 'ServiceAccount' && (each.namespace || place) === namespace)
          .filter(({ name }) => accounts.includes(name))
          .flatMap(({ name }) => rights.map((right) => `${name} ${right}`));
      });
  const withoutAccount = (held) => held.slice(held.indexOf(' ') + 1);
  const withoutNames = (right) =>
    right.replace(bundle.csv.metadata.name, 'CSV').replace(/\/[^/]+-service-cert$/, '/CERTIFICATE');
  const summary = (held: string[]) => {
    const sorted = [...new Set(held)].sort();
    const added = sorted.map(withoutAccount).filter((right) => !spelledOut.has(right));
    const own = sorted.filter((each) => spelledOut.has(withoutAccount(each)));
    return { own: own.length ? hashOf(own) : 'none', added: [...new Set(added.map(withoutNames))].sort().join(', ') };
  };
  const everywhere = new Set<string>(heldIn(undefined));
  const places = Object.entries({ ...namespaces, 'kube-system': 'kube-system' });
  return Object.fromEntries([
    ['cluster', summary([...everywhere])],
    ...places.map(([name, place]) => [name, summary(heldIn(place).filter((held) => !everywhere.has(held)))]),
  ]);
}

/** Digests of a Deployment's pod template as a server returns it, in parts so that a difference says where it is. */
export function podOf({ spec: { template } }) {
  const { olmcahash, 'operatorframework.io/properties': text, ...annotations } = template.metadata.annotations;
  return {
    env: hashOf(template.spec.containers.map(({ env, envFrom }) => [env, envFrom])),
    mounts: hashOf([template.spec.volumes, template.spec.containers.map(({ volumeMounts }) => volumeMounts)]),
    annotations: hashOf(annotations),
    // Their order is the catalog server's, and OLM repeats one that the server spells in two ways.
    properties: hashOf([...new Set(JSON.parse(text).properties.map(canonicalJson))].sort()),
    whole: hashOf({ ...template, metadata: { ...template.metadata, annotations } }),
  };
}
