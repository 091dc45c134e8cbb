import { expect } from 'chai';
import { eventually, runWeir, startWeir, useCluster, type Started } from '../../support/index.js';

const crd = (kind, subresources) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `${kind.toLowerCase()}s.checks.test` },
  spec: {
    group: 'checks.test',
    scope: 'Namespaced',
    names: { kind, plural: `${kind.toLowerCase()}s` },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        subresources,
        schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
      },
    ],
  },
});

const checked = (apiVersion, kind, name, checks, body = {}) => ({
  apiVersion,
  kind,
  metadata: { name, annotations: Object.fromEntries(checks.map((check, n) => [`eno.azure.io/readiness-${n}`, check])) },
  ...body,
});
const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));

describe('Readiness checks, under weir run', () => {
  const cluster = useCluster('weir');
  let weir: Started;

  before(async () => {
    await cluster.plane.installCrds([crd('Plain', {}), crd('Split', { status: {} })]);
    // With this heap, a check that filled memory would end the process.
    const env = { NODE_OPTIONS: '--max-old-space-size=300' };
    weir = startWeir(['run', '--controllers', 'slices', '--kubeconfig', cluster.kubeconfig], { env });
  });
  after(async () => {
    const { code, output } = await weir.stop();
    expect(code, output).to.equal(0);
  });

  async function put(name, items) {
    const stdin = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    const { stdout, stderr, code } = await runWeir(['slice', '-', '--name', name], { stdin });
    expect(code, stderr).to.equal(0);
    await cluster.kubectl(['apply', '--server-side', '-f', '-'], stdout);
  }
  const settles = (name, check) =>
    eventually(async () => {
      const { metadata, status } = JSON.parse(
        await cluster.kubectl(['get', 'resourceslices.eno.azure.io', name, '-o', 'json']),
      );
      expect(status.observedGeneration).to.equal(metadata.generation);
      check(
        status.conditions.find(({ type }) => type === 'Ready'),
        status.resources,
      );
    });
  const ready = (name) => settles(name, ({ status, message }) => expect(status, message).to.equal('True'));
  const behind = (name) => settles(name, ({ message }) => expect(message).to.include('has not seen the latest change'));

  it('fails each entry whose check multiplies a string, and serves other sets', async () => {
    const check = `cel.bind(v, 'aaaaaaaa', ${'cel.bind(v, v+v+v+v+v+v+v+v, '.repeat(9)}size(v.split('')) > 0${')'.repeat(10)}`;
    await put(
      'greedy',
      times(5, (n) => checked('v1', 'ConfigMap', `greedy-${n}`, [check])),
    );
    await put('modest', [checked('v1', 'ConfigMap', 'modest', ['true'])]);
    await ready('modest');
    await settles('greedy', (_, resources) =>
      expect(resources.map(({ reconciliationError }) => reconciliationError)).to.eql(
        times(
          5,
          () =>
            'annotation eno.azure.io/readiness-0 was stopped: it is past the cost limit of 1,000,000 for one object',
        ),
      ),
    );
  });

  it('finishes 200 checks with a pattern that backtracking would not', async () => {
    const checks = times(200, (n) => `!'${'a'.repeat(40)}!${n}'.matches('^(a+)+$')`);
    await put('patterns', [checked('v1', 'ConfigMap', 'patterns', checks)]);
    await ready('patterns');
  });

  it('gets through a set whose checks cost more than one run may spend', async () => {
    await put(
      'heavy',
      times(12, (n) => checked('v1', 'ConfigMap', `heavy-${n}`, ['size(lists.range(150000)) > 0'])),
    );
    await ready('heavy');
  });

  for (const [kind, flags] of [
    ['Plain', []],
    ['Split', ['--subresource=status']],
  ]) {
    it(`waits for a current status, ${flags.length > 0 ? 'with' : 'without'} a status subresource`, async () => {
      const name = kind.toLowerCase();
      const resize = (size) =>
        put(name, [checked('checks.test/v1', kind, name, ['self.status.up'], { spec: { size } })]);
      const observe = async () => {
        const { metadata } = await eventually(async () =>
          JSON.parse(await cluster.kubectl(['get', `${name}s`, name, '-o', 'json'])),
        );
        const patch = JSON.stringify({ status: { up: true, observedGeneration: metadata.generation } });
        await cluster.kubectl(['patch', `${name}s`, name, '--type=merge', '-p', patch, ...flags]);
      };
      await resize(1);
      await observe();
      await ready(name);
      await resize(2);
      await behind(name);
      await observe();
      await ready(name);
    });
  }
});
