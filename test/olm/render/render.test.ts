import { expect } from 'chai';
import { readBundleFolder } from '../../../src/olm/catalog/folder.js';
import { Refusal } from '../../../src/olm/refusal.js';
import { parseCsv } from '../../../src/olm/render/csv.js';
import { join } from '../../../src/olm/render/names.js';
import { defaultTargets } from '../../../src/olm/render/placement.js';
import { render } from '../../../src/olm/render/render.js';
import { dataPath, describeWithData } from '../../support/data.js';
import { configMap, conversionWebhook, crdOf, validatingWebhook } from '../support/bundles.js';
import { deployment, ofKind, pod, rendered } from '../support/rendered.js';

describe('Rendering a bundle', () => {
  describe('RBAC', () => {
    it('turns permissions into cluster roles that may also read namespaces, when all are watched', () => {
      const objects = rendered();
      const [[role], [binding]] = [ofKind(objects, 'ClusterRole'), ofKind(objects, 'ClusterRoleBinding')];
      expect(role.rules.at(-1)).to.deep.equal({
        verbs: ['get', 'list', 'watch'],
        apiGroups: [''],
        resources: ['namespaces'],
      });
      expect(binding).to.deep.include({ subjects: [{ kind: 'ServiceAccount', name: 'op', namespace: 'home' }] });
      expect(binding.roleRef.name).to.equal(role.metadata.name);
      expect(ofKind(objects, 'Role')).to.deep.equal([]);
    });

    it('makes a role and a binding in each target otherwise', () => {
      const objects = rendered({}, { targets: ['a', 'b'] });
      expect(
        ofKind(objects, 'RoleBinding').map(({ metadata, subjects }) => [metadata.namespace, subjects[0].namespace]),
      ).to.deep.equal([
        ['a', 'home'],
        ['b', 'home'],
      ]);
      expect(ofKind(objects, 'ClusterRole')).to.deep.equal([]);
    });

    it("names a role by v1's hash of Go's JSON", () => {
      const clusterPermissions = [
        { rules: [{ resources: ['a&b'], resourceNames: [], apiGroups: [''], verbs: ['get'] }] },
      ];
      const objects = rendered({ clusterPermissions }, { targets: ['home'] });
      expect(ofKind(objects, 'ClusterRole')[0].metadata.name).to.equal(
        'op.v1.0.0-default-2khqsth1jhzkcqs31e9yyync5gurfx61t5px91010e6r',
      );
      expect(ofKind(objects, 'ServiceAccount').map(({ metadata }) => metadata.name)).to.deep.equal(['op']);
      expect([join('a'.repeat(60), 'xyz').length, join('a'.repeat(61), 'xyz').length]).to.deep.equal([64, 63]);
    });

    it('makes the names outside its namespace differ by namespace, on request', () => {
      const names = (namespace) =>
        rendered(
          { webhooks: [validatingWebhook('op')], clusterPermissions: [{}] },
          { namespace, targets: ['shared'], uniqueNames: true },
        )
          .filter(({ metadata }) => metadata.namespace !== namespace)
          .map(({ metadata }) => metadata.name);
      expect(names('a')).to.have.length(5);
      expect(names('a').filter((name) => names('b').includes(name))).to.deep.equal([]);
    });
  });

  describe('install modes', () => {
    const cases = [
      [[''], 'AllNamespaces'],
      [['home'], 'OwnNamespace'],
      [['other'], 'SingleNamespace'],
      [['a', 'b'], 'MultiNamespace'],
    ] as const;
    for (const [targets, mode] of cases) {
      it(`needs ${mode} for ${JSON.stringify(targets)}`, () => {
        expect(
          deployment({ modes: [mode] }, { targets }).spec.template.metadata.annotations['olm.targetNamespaces'],
        ).to.equal(targets.join());
        const modes = cases.map(([, each]) => each).filter((each) => each !== mode);
        expect(() => rendered({ modes }, { targets })).to.throw(Refusal, `takes install mode ${mode};`);
      });
    }
    it('needs OwnNamespace too when its own is one of several', () => {
      expect(() => rendered({ modes: ['MultiNamespace'] }, { targets: ['a', 'home'] })).to.throw(
        Refusal,
        'mode OwnNamespace;',
      );
    });
  });

  describe('webhooks', () => {
    const mutating = validatingWebhook('op', {
      type: 'MutatingAdmissionWebhook',
      generateName: 'set.example.com-',
      containerPort: 8443,
      targetPort: 'https',
    });

    it('get one Service, and configurations that keep to the targets', () => {
      const objects = rendered({ webhooks: [mutating, validatingWebhook('op')] }, { targets: ['home'] });
      expect(ofKind(objects, 'Service')[0].spec).to.deep.equal({
        selector: { app: 'op' },
        ports: [
          { name: '443', port: 443, targetPort: 443 },
          { name: '8443', port: 8443, targetPort: 'https' },
        ],
      });
      const [{ metadata, webhooks }] = ofKind(objects, 'MutatingWebhookConfiguration');
      expect(metadata).to.deep.equal({ name: 'set.example.com' });
      expect(webhooks[0]).to.deep.include({
        name: 'set.example.com',
        clientConfig: { service: { name: 'op-service', namespace: 'home', path: '/check', port: 8443 } },
        namespaceSelector: {
          matchExpressions: [{ key: 'kubernetes.io/metadata.name', operator: 'In', values: ['home'] }],
        },
      });
    });

    it('have their certificate mounted in place of whatever was at its paths', () => {
      const container = {
        volumeMounts: [
          { name: 'cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' },
          { name: 'data', mountPath: '/data' },
        ],
      };
      const { volumes, containers } = pod({
        webhooks: [mutating],
        container,
        pod: { volumes: [{ name: 'cert' }, { name: 'data' }] },
      });
      for (const items of [volumes, containers[0].volumeMounts])
        expect(items.map(({ name }) => name)).to.deep.equal(['data', 'webhook-cert', 'apiservice-cert']);
      expect(volumes[2].secret).to.deep.equal({
        secretName: 'op-service-cert',
        items: [
          { key: 'tls.crt', path: 'apiserver.crt' },
          { key: 'tls.key', path: 'apiserver.key' },
        ],
      });
    });

    it('are set on the CRDs that they convert', () => {
      const [crd] = rendered({ crd: ['v1'], modes: ['AllNamespaces'], webhooks: [conversionWebhook('op')] });
      expect(crd.spec.conversion).to.deep.equal({
        strategy: 'Webhook',
        webhook: {
          clientConfig: { service: { name: 'op-service', namespace: 'home', path: '/', port: 443 } },
          conversionReviewVersions: ['v1'],
        },
      });
    });
  });

  describe('shipped objects', () => {
    const object = (apiVersion, kind, name, fields = {}) => ({
      apiVersion,
      kind,
      metadata: { name, namespace: 'elsewhere' },
      ...fields,
    });

    it('go to the install namespace if their kind has namespaces, and keep the subjects that they name', () => {
      const subjects = [{ kind: 'ServiceAccount', name: 'op', namespace: 'fixed' }];
      const objects = [
        configMap('c'),
        object('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'v'),
        object('rbac.authorization.k8s.io/v1', 'ClusterRoleBinding', 'b', { subjects }),
      ];
      const [map, autoscaler, binding] = rendered({ objects });
      expect([map, autoscaler, binding].map(({ metadata }) => metadata.namespace)).to.deep.equal([
        'home',
        'home',
        undefined,
      ]);
      expect(binding.subjects).to.deep.equal(subjects);
    });

    it('are merged with generated ones of the same name and group', () => {
      const objects = rendered({
        webhooks: [validatingWebhook('op')],
        objects: [
          object('v1', 'ServiceAccount', 'op', { imagePullSecrets: [{ name: 'pull' }] }),
          object('v1', 'Service', 'op-service', { spec: { ports: [{ port: 443, targetPort: 1 }, { port: 8080 }] } }),
          object('example.com/v1', 'Service', 'op-service'),
        ],
      });
      expect(ofKind(objects, 'ServiceAccount').map(({ imagePullSecrets }) => imagePullSecrets)).to.deep.equal([
        [{ name: 'pull' }],
      ]);
      expect(ofKind(objects, 'Service').map(({ spec }) => spec?.ports)).to.deep.equal([
        [
          { name: '443', port: 443, targetPort: 443 },
          { name: '8080', port: 8080 },
        ],
        undefined,
      ]);
    });
  });

  describe('refuses', () => {
    const hook = (fields) => ({ webhooks: [validatingWebhook('op', fields)] });
    const converting = { modes: ['AllNamespaces'], webhooks: [conversionWebhook('op')] };
    const faults = {
      'holds Pod p, a kind': { objects: [{ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' } }] },
      'lists the CRD things.op.example.com twice': { crd: ['v1'], objects: [crdOf('op')] },
      'owns the CRD absent and does not hold it': {
        spec: { customresourcedefinitions: { owned: [{ name: 'absent' }] } },
      },
      'is apiextensions.k8s.io/v1beta1': { objects: [{ ...crdOf('op'), apiVersion: 'apiextensions.k8s.io/v1beta1' }] },
      'owns an API service': { spec: { apiservicedefinitions: { owned: [{}] } } },
      'spec.install is wrong': { spec: { install: null } },
      'names the Deployment "absent"': hook({ deploymentName: 'absent' }),
      '"Bad_Name" is not a valid name': hook({ generateName: 'Bad_Name' }),
      'intercepts the API group "*"': hook({ rules: [{ apiGroups: ['*'] }] }),
      'intercepts webhook configurations': hook({
        rules: [{ apiGroups: ['admissionregistration.k8s.io'], resources: ['*'] }],
      }),
      'and does not own it': converting,
      'supports an install mode besides AllNamespaces': {
        ...converting,
        crd: ['v1'],
        modes: ['AllNamespaces', 'OwnNamespace'],
      },
    };
    for (const [fault, options] of Object.entries(faults)) {
      it(`a bundle whose fault is: ${fault}`, () => void expect(() => rendered(options)).to.throw(Refusal, fault));
    }
  });

  describeWithData('that is published', () => {
    const counts = {
      'cockroachdb/6.0.0': 8,
      'kube-green/0.6.0': 16,
      'kube-green/0.7.1': 12,
      'rabbitmq-cluster-operator/2.22.3': 10,
      'rabbitmq-messaging-topology-operator/1.19.3': 33,
      'gitlab-operator-kubernetes/3.3.0': 23,
      'kepler-operator/0.24.0': 18,
      'percona-server-mongodb-operator/1.23.0': 8,
    };
    for (const [folder, count] of Object.entries(counts)) {
      it(`${folder} has v1's ${count} objects`, async () => {
        const { csv, objects } = await readBundleFolder(dataPath('olm/bundles', folder));
        const parsed = parseCsv(csv);
        expect(render(parsed, objects, { namespace: 'home', targets: defaultTargets(parsed, 'home') })).to.have.length(
          count,
        );
      });
    }
  });
});
