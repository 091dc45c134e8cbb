import { expect } from 'chai';
import { deployment, pod } from '../support/rendered.js';

describe("Rendering a bundle's Deployments", () => {
  it("gives pods the CSV's annotations as text, under OLM's own", () => {
    const { spec, metadata } = deployment({
      annotations: { certified: false, empty: null, 'olm.targetNamespaces': 'stale' },
    });
    expect(spec.template.metadata.annotations).to.deep.equal({
      certified: 'false',
      'olm.targetNamespaces': '',
      'olm.operatorNamespace': 'home',
    });
    expect([metadata.namespace, spec.revisionHistoryLimit]).to.deep.equal(['home', 1]);
  });

  it('drops unknown fields and repeated variables, which an apply would refuse', () => {
    const container = {
      colour: 'red',
      env: [
        { name: 'A', value: '1' },
        { name: 'A', value: '2' },
      ],
    };
    const { containers, volumes } = pod({
      container,
      pod: { volumes: [{ name: 'v', defaultMode: 420, emptyDir: {} }] },
    });
    expect(containers).to.deep.equal([
      { name: 'manager', image: 'example.com/op:1.0.0', env: [{ name: 'A', value: '2' }] },
    ]);
    expect(volumes).to.deep.equal([{ name: 'v', emptyDir: {} }]);
  });

  it('merges spec.config into containers, and not into init containers', () => {
    const [from, toleration] = [{ secretRef: { name: 's' } }, { key: 'k' }];
    const container = {
      env: [{ name: 'A', value: '1' }, { name: 'B' }],
      envFrom: [from],
      resources: { limits: { cpu: '1' } },
    };
    const own = {
      initContainers: [{ name: 'init' }],
      tolerations: [toleration],
      nodeSelector: { a: '1' },
      volumes: [{ name: 'v', emptyDir: {} }],
    };
    const config = {
      env: [{ name: 'C' }, { name: 'A', value: '2' }],
      envFrom: [{ ...from }, { prefix: 'X' }],
      resources: { requests: { cpu: '2' } },
      volumeMounts: [{ name: 'v', mountPath: '/v' }],
      volumes: [{ name: 'v', hostPath: { path: '/' } }],
      tolerations: [{ ...toleration }, { key: 'other' }],
      nodeSelector: { b: '2' },
    };
    const { containers, ...rest } = pod({ container, pod: own }, { config });
    const { envFrom, resources, volumeMounts, volumes, tolerations, nodeSelector } = config;
    expect(containers[0]).to.deep.include({
      env: [{ name: 'A', value: '2' }, { name: 'B' }, { name: 'C' }],
      envFrom,
      resources,
      volumeMounts,
    });
    expect(rest).to.deep.include({ initContainers: own.initContainers, volumes, tolerations, nodeSelector });
  });

  it('keeps, replaces or erases each kind of affinity', () => {
    const [own, given] = [{ rule: 'own' }, { rule: 'given' }];
    const merged = (affinity) =>
      pod({ pod: { affinity: { nodeAffinity: own, podAffinity: own } } }, { config: { affinity } }).affinity;
    expect(merged({})).to.equal(undefined);
    expect(merged({ nodeAffinity: null, podAffinity: given })).to.deep.equal({ nodeAffinity: own, podAffinity: given });
    expect(merged({ nodeAffinity: {}, podAntiAffinity: given })).to.deep.equal({
      podAffinity: own,
      podAntiAffinity: given,
    });
    expect(merged({ nodeAffinity: given })).to.deep.equal({ nodeAffinity: given, podAffinity: own });
  });

  it("adds the config's annotations under the bundle's", () => {
    const { metadata, spec } = deployment(
      { annotations: { a: 'own' } },
      { config: { annotations: { a: 'given', b: 'given' } } },
    );
    expect(spec.template.metadata.annotations).to.include({ a: 'own', b: 'given' });
    expect(metadata.annotations).to.deep.equal({ a: 'given', b: 'given' });
  });
});
