import { expect } from 'chai';
import { catalogFile, chain, conversionWebhook, subscriptionTo, validatingWebhook } from '../olm/support/bundles.js';
import { eventually } from '../support/index.js';
import { slices, type Installation } from './installation.js';

const object = (apiVersion, kind, name, body, annotations?) => ({
  apiVersion,
  kind,
  metadata: { name, annotations },
  ...body,
});
export const configMap = (name, value) => object('v1', 'ConfigMap', name, { data: { value } });

/** A set that needs parts. Each of `files` is a ConfigMap of 150 kB. */
export function shop(files: string[], image = 'shop:1') {
  const labels = { app: 'shop' };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'main', image, resources: { requests: { cpu: 0.5 } } }] },
  };
  const check = {
    'eno.azure.io/readiness': "self.?data.password.hasValue() && self.metadata.name.matches('^(?!x)shop$')",
  };
  return [
    object('apps/v1', 'Deployment', 'shop', { spec: { selector: { matchLabels: labels }, template } }),
    object('v1', 'Service', 'shop', { spec: { selector: labels, ports: [{ name: 'web', port: 80 }] } }),
    object('v1', 'Secret', 'shop', { stringData: { password: 'open' } }, check),
    ...files.map((name) => configMap(`file-${name}`, name.repeat(150_000))),
  ];
}

/** Publishes these versions of `hooks`, an operator whose webhooks need a certificate. */
export function publishOperator(weir: Installation, versions: string[]) {
  const webhooks = [validatingWebhook('hooks'), conversionWebhook('hooks')];
  const bundles = chain('hooks', versions, () => ({ crd: ['v1', 'v2'], modes: ['AllNamespaces'], webhooks }));
  return weir.applyOutput(['catalog', catalogFile(bundles), '--name', 'catalog']);
}

export async function installOperator(weir: Installation, annotations?) {
  await publishOperator(weir, ['1.0.0']);
  await weir.apply(
    subscriptionTo('hooks', { namespace: weir.namespace, sourceNamespace: weir.namespace, annotations }),
  );
  await weir.operatorIsAt('hooks', '1.0.0');
}

export const imageOf = async (weir: Installation, name: string) =>
  (await weir.get('deployment', name)).spec.template.spec.containers[0].image;

export const filesOn = async (weir: Installation) =>
  (await weir.names('configmaps')).filter((name) => name.startsWith('file-')).map((name) => name.slice(5));

/** Deletes the set and the operator on `weir`, and waits until `target` has only their CRD left. */
export async function removeAll(weir: Installation, target = weir) {
  await weir.kubectl(['delete', slices, 'shop', '--timeout=45s']);
  await weir.kubectl(['delete', 'subscriptions,clusterserviceversions', '--all', '--timeout=45s']);
  await eventually(async () => {
    const left = Object.keys(await target.inventory()).filter((name) => /shop|file-|hooks/.test(name));
    // A plan goes with its Subscription, by the garbage collector.
    expect(left.filter((name) => !name.startsWith('InstallPlan'))).to.eql([
      'CustomResourceDefinition /things.hooks.example.com',
    ]);
  });
}

/**
 * An inventory in which the operator's set, CSV and Deployment count by their UIDs alone, without the roles and bindings that
 * it has gained since `earlier`. The first release gave an operator less than OLM does, and that is made up for once.
 */
export const apartFromOlmParity = (inventory: Record<string, string>, earlier = inventory) =>
  Object.fromEntries(
    Object.entries(inventory)
      .filter(([name]) => name in earlier || !/^(Cluster)?Role(Binding)? \w*\/hooks\.v/.test(name))
      .map(([name, state]) => [
        name,
        /^(Deployment|ClusterServiceVersion|ResourceSlice) .*hooks/.test(name) ? state.split(',')[0] : state,
      ]),
  );

export const uidsOf = (inventory: Record<string, string>, ...names: string[]) =>
  names.map((name) => inventory[name].split(',')[0]);
