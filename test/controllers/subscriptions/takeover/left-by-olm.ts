import { createHash, randomUUID } from 'node:crypto';
import { kindOf } from '../../../../src/index.js';
import { issueCertificate } from '../../../../src/olm/issue-certificate.js';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../../../src/types/olm/index.js';
import { tenant } from '../../../olm/support/weir.js';

const rbac = 'rbac.authorization.k8s.io';
const managed = { 'olm.managed': 'true' };
const encode = (text) => Buffer.from(text).toString('base64');
const hash = () => randomUUID().slice(0, 8);
const ownerOf = ({ apiVersion, kind, metadata: { name, uid } }) => ({ apiVersion, kind, name, uid, controller: false });

/**
 * Makes what OLM v0 makes for a bundle, under its names, marks and field managers. Options:
 * - `targets`, or else all namespaces;
 * - `subscription`: its fields, or false for none;
 * - `pending`: OLM has run the InstallPlan and got no further;
 * - `anonymous`: the CSV has no properties, as with an old OLM;
 * - `byHand`: nor has it OLM's label for its package, since it came from no catalog;
 * - `group`: more of the OperatorGroup's spec;
 * - `expires`: the date at which the certificate does.
 */
export async function installAsOlm(cluster, user: Awaited<ReturnType<typeof tenant>>, bundle, options = {}) {
  const { client } = cluster;
  const { namespace } = user;
  const { targets, subscription = {}, expires = Date.now() + 700 * 86_400_000 } = options;
  const { name } = bundle.csv.metadata;
  const { deployments, permissions, clusterPermissions = [] } = bundle.csv.spec.install.spec;
  const [{ name: deployment, spec }] = deployments;
  const account = spec.template.spec.serviceAccountName;
  const write = (fieldManager) => (object, metadata) =>
    client.create({ ...object, metadata: { ...object.metadata, ...metadata } }, { fieldManager });
  const [olm, catalog] = [write('olm'), write('catalog')];
  /** For what an install in another namespace may have made already. */
  const share = async (as, object, metadata) => {
    const name = { name: metadata.name ?? object.metadata.name };
    if (!(await client.get(kindOf(object), name))) return as(object, metadata);
    const patch = { metadata: { labels: metadata.labels, annotations: metadata.annotations } };
    return client.patch(kindOf(object), name, patch, { fieldManager: 'catalog' });
  };
  const packageLabel = `operators.coreos.com/${`${bundle.package}.${namespace}`.slice(0, 63)}`;
  const component = { ...managed, ...(!options.byHand && { [packageLabel]: '' }) };
  const ownerLabels = (place = namespace) => ({
    ...managed,
    'olm.owner': name,
    'olm.owner.kind': 'ClusterServiceVersion',
    'olm.owner.namespace': place,
  });
  const bind = (as, metadata, roleRef) =>
    as(
      {
        apiVersion: `${rbac}/v1`,
        kind: metadata.namespace ? 'RoleBinding' : 'ClusterRoleBinding',
        roleRef: { apiGroup: rbac, ...roleRef },
        subjects: [{ kind: 'ServiceAccount', name: account, namespace }],
      },
      metadata,
    );
  const grant = async (as, metadata, rules) => {
    const kind = metadata.namespace ? 'Role' : 'ClusterRole';
    await as({ apiVersion: `${rbac}/v1`, kind, rules }, metadata);
    await bind(as, metadata, { kind, name: metadata.name });
  };

  await user.group({ targetNamespaces: targets, ...options.group });
  const annotations = {
    'olm.operatorGroup': 'group',
    'olm.operatorNamespace': namespace,
    'olm.targetNamespaces': targets?.join() ?? '',
    ...(!options.anonymous &&
      !options.byHand && { 'operatorframework.io/properties': JSON.stringify({ properties: bundle.properties }) }),
  };
  const content = { ...bundle.csv, spec: { ...bundle.csv.spec, replaces: bundle.entry.replaces } };
  const finalizers = ['operators.coreos.com/csv-cleanup'];
  const csv = await catalog(content, { namespace, labels: component, annotations, finalizers });
  const owned = { namespace, labels: component, ownerReferences: [ownerOf(csv)] };
  const generated = { ...owned, labels: { ...component, ...ownerLabels() } };

  const grants = permissions.map(({ rules }) => ({ name: `${name.slice(0, 24)}-${hash()}`, rules }));
  for (const { name, rules } of grants) await grant(catalog, { ...generated, name }, rules);
  for (const { rules } of clusterPermissions)
    await grant(catalog, { name: `${name.slice(0, 24)}-${hash()}`, labels: ownerLabels() }, rules);
  if (subscription) await recordPlan(cluster, user, bundle, subscription);
  if (options.pending) return;

  await catalog({ apiVersion: 'v1', kind: 'ServiceAccount' }, { ...owned, name: account });
  const service = { name: `${deployment}-service`, namespace };
  const issued = await issueCertificate([`${service.name}.${namespace}.svc`], expires);
  const clientOf = ({ containerPort: port, webhookPath: path = '/' }) => ({
    service: { ...service, port, path },
    caBundle: encode(issued.authority),
  });
  const webhooks = bundle.csv.spec.webhookdefinitions ?? [];
  for (const object of bundle.objects) {
    if (object.kind === 'CustomResourceDefinition') {
      const converter = webhooks.find(({ type }) => type === 'ConversionWebhook');
      const webhook = converter && { clientConfig: clientOf(converter), conversionReviewVersions: ['v1'] };
      const crd = await share(
        catalog,
        { ...object, spec: { ...object.spec, conversion: webhook && { strategy: 'Webhook', webhook } } },
        {
          labels: component,
          annotations: { [`operatorframework.io/installed-alongside-${hash()}`]: `${namespace}/${name}` },
        },
      );
      const rules = [{ apiGroups: [crd.spec.group], resources: ['things'], verbs: ['*'] }];
      const ownerReferences = [{ ...ownerOf(crd), kind: 'customresourcedefinition' }];
      const role = { name: `${crd.metadata.name}-v1-admin`, labels: managed, ownerReferences };
      await share(olm, { apiVersion: `${rbac}/v1`, kind: 'ClusterRole', rules }, role);
    } else if (object.kind === 'ClusterRole') await share(catalog, object, { labels: managed });
    else if (object.kind === 'PriorityClass') await share(catalog, object, { labels: ownerLabels() });
    else await catalog(object, object.kind === 'Role' ? { namespace, labels: managed } : owned);
  }

  for (const place of targets ?? ['default']) {
    if (place === namespace) continue;
    const copied = { 'olm.copiedFrom': namespace };
    const copy = await olm(content, { namespace: place, labels: { ...managed, ...copied }, annotations });
    const inTarget = {
      namespace: place,
      labels: { ...ownerLabels(place), ...copied },
      ownerReferences: [ownerOf(copy)],
    };
    for (const { name, rules } of grants)
      await grant(olm, { name, ...(targets ? inTarget : { labels: ownerLabels() }) }, rules);
  }
  const condition = await olm(
    { apiVersion: 'operators.coreos.com/v2', kind: 'OperatorCondition', spec: {} },
    { ...owned, name },
  );
  const ownCondition = {
    apiGroups: ['operators.coreos.com'],
    resources: ['operatorconditions'],
    resourceNames: [name],
  };
  await grant(olm, { ...owned, name, ownerReferences: [ownerOf(condition)] }, [
    { ...ownCondition, verbs: ['get', 'update', 'patch'] },
  ]);

  const template = structuredClone(spec.template);
  template.metadata.annotations = { ...annotations };
  for (const container of template.spec.containers) container.env = [{ name: 'OPERATOR_CONDITION_NAME', value: name }];
  if (webhooks.length > 0) {
    const secretName = `${service.name}-cert`;
    const olmcahash = createHash('sha256').update(issued.authority).digest('hex');
    const data = {
      'tls.crt': encode(issued.certificate),
      'tls.key': encode(issued.key),
      olmCAKey: encode(issued.authority),
    };
    await olm(
      { apiVersion: 'v1', kind: 'Secret', type: 'kubernetes.io/tls', data },
      { ...owned, name: secretName, annotations: { olmcahash } },
    );
    await grant(olm, { ...owned, name: secretName }, [
      { apiGroups: [''], resources: ['secrets'], resourceNames: [secretName], verbs: ['get'] },
    ]);
    const port = webhooks[0].containerPort;
    const ports = [{ name: String(port), port, targetPort: port }];
    await client.apply(
      {
        apiVersion: 'v1',
        kind: 'Service',
        metadata: { ...owned, ...service },
        spec: { ports, selector: spec.selector.matchLabels },
      },
      { fieldManager: 'olm.install' },
    );
    await bind(
      olm,
      { name: `${service.name}-system:auth-delegator`, labels: ownerLabels() },
      { kind: 'ClusterRole', name: 'system:auth-delegator' },
    );
    await bind(
      olm,
      { name: `${service.name}-auth-reader`, namespace: 'kube-system', labels: managed },
      { kind: 'Role', name: 'extension-apiserver-authentication-reader' },
    );
    const mounts = [
      { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates', file: 'apiserver' },
      { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs', file: 'tls' },
    ];
    template.metadata.annotations.olmcahash = olmcahash;
    template.spec.volumes = mounts.map(({ name, file }) => ({
      name,
      secret: { secretName, items: ['crt', 'key'].map((part) => ({ key: `tls.${part}`, path: `${file}.${part}` })) },
    }));
    for (const container of template.spec.containers)
      container.volumeMounts = mounts.map(({ file, ...mount }) => mount);
  }
  await olm(
    { apiVersion: 'apps/v1', kind: 'Deployment', spec: { ...spec, revisionHistoryLimit: 1, template } },
    { ...generated, name: deployment },
  );
  for (const each of webhooks.filter(({ type }) => type === 'ValidatingAdmissionWebhook')) {
    const { generateName, rules, sideEffects, admissionReviewVersions } = each;
    const webhook = { name: generateName, rules, sideEffects, admissionReviewVersions, clientConfig: clientOf(each) };
    await olm(
      { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration', webhooks: [webhook] },
      { name: `${generateName}-${hash()}`, labels: ownerLabels() },
    );
  }
  const succeeded = { phase: 'Succeeded', reason: 'InstallSucceeded' };
  await client.patch(
    ClusterServiceVersion,
    csv.metadata,
    { status: { ...succeeded, conditions: [succeeded] } },
    { subresource: 'status' },
  );
}

async function recordPlan({ client }, user, { package: pkg, csv, objects }, fields) {
  const { name } = csv.metadata;
  const subscription = (await user.subscription(pkg)) ?? (await user.subscribe(pkg, fields));
  const status = { installedCSV: name, currentCSV: name, lastUpdated: new Date().toISOString() };
  await user.patch(Subscription, pkg, { status }, { subresource: 'status' });
  const metadata = { name: `install-${hash()}`, namespace: user.namespace, ownerReferences: [ownerOf(subscription)] };
  const spec = { clusterServiceVersionNames: [name], approval: 'Automatic', approved: true };
  await client.create(
    { apiVersion: InstallPlan.apiVersion, kind: InstallPlan.kind, metadata, spec },
    { fieldManager: 'catalog' },
  );
  const plan = objects.map(({ kind, metadata }) => ({
    resolving: name,
    status: 'Created',
    resource: {
      group: '',
      version: 'v1',
      kind,
      name: metadata.name,
      sourceName: 'catalog',
      sourceNamespace: user.namespace,
    },
  }));
  await user.patch(
    InstallPlan,
    metadata.name,
    { status: { phase: 'Complete', catalogSources: [], plan } },
    { subresource: 'status' },
  );
}
