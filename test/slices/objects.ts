/** Small manifests for the slice suites. */

export const eno = (annotations) =>
  Object.fromEntries(Object.entries(annotations).map(([name, value]) => [`eno.azure.io/${name}`, value]));

export const object = (apiVersion, kind, name, body = {}, annotations?) => ({
  apiVersion,
  kind,
  ...body,
  metadata: { name, ...(annotations && { annotations }), ...body.metadata },
});

export const configMap = (name, data = { a: '1' }, annotations?) =>
  object('v1', 'ConfigMap', name, { data }, annotations);

export const secret = (name, body, annotations?) => object('v1', 'Secret', name, body, annotations);

export const deployment = (name, container = {}, annotations?, app = name) =>
  object(
    'apps/v1',
    'Deployment',
    name,
    {
      spec: {
        selector: { matchLabels: { app } },
        template: {
          metadata: { labels: { app } },
          spec: { containers: [{ name: 'main', image: 'app:1', ...container }] },
        },
      },
    },
    annotations,
  );

/** The kind `Widget` in its own group, so that tests do not meet. */
export const widgetCrd = (group, versions = ['v1'], annotations?) =>
  object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    `widgets.${group}`,
    {
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind: 'Widget', plural: 'widgets' },
        versions: versions.map((name, index) => ({
          name,
          served: true,
          storage: index === 0,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        })),
      },
    },
    annotations,
  );

export const widget = (group, name, spec = { size: 1 }, annotations?) =>
  object(`${group}/v1`, 'Widget', name, { spec }, annotations);

export const overrides = (...list) => eno({ overrides: JSON.stringify(list) });

/** Eno's Patch of this object. */
export const patchOf = ({ apiVersion, kind, metadata }, ops, annotations?) =>
  object('eno.azure.io/v1', 'Patch', metadata.name, { patch: { apiVersion, kind, ops } }, annotations);

/** Three of these fill a slice. */
export const bulky = (name, fill = 'x') => configMap(name, { a: fill.repeat(150_000) });

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
