import { expect } from 'chai';
import { bundle, conversionWebhook, crdNameOf, crdOf } from '../../../olm/support/bundles.js';
import { minute, only, Scenario } from './scenario.js';

/** `shape` has the fields of each version's spec. */
function release(version, shape, options = {}) {
  const crd = crdOf('app', Object.keys(shape));
  for (const each of crd.spec.versions) {
    const properties = Object.fromEntries(shape[each.name].map((field) => [field, { type: 'string' }]));
    each.schema.openAPIV3Schema = {
      type: 'object',
      description: version,
      properties: { spec: { type: 'object', properties } },
    };
  }
  return bundle('app', version, { objects: [crd], ...options });
}

const owned = [{ name: crdNameOf('app'), version: 'v1', kind: 'Thing' }];
const converts = {
  webhooks: [conversionWebhook('app')],
  modes: ['AllNamespaces'],
  spec: { customresourcedefinitions: { owned } },
};
const sourceOf = (app) =>
  app.manifest('CustomResourceDefinition', 'east').spec.versions[0].schema.openAPIV3Schema.description;

async function failing(older, newer, { oldOptions, newOptions, error } = {}) {
  const annotations = { 'weir.dev/on-failure': 'rollback', 'weir.dev/clusters': 'east' };
  const first = release('1.0.0', older, oldOptions);
  const app = await Scenario.of([first], { annotations });
  app.behaviour = only({ version: '2.0.0' }, 'Failed');
  app.error = error ?? app.error;
  await app.publish([first, release('2.0.0', newer, { replaces: '1.0.0', ...newOptions })]);
  await app.wait(minute);
  return app;
}

describe('keep newer CRDs', () => {
  const cases = {
    'keeps one that has gained a field': [{ v1: ['a'] }, { v1: ['a', 'b'] }, '2.0.0'],
    'keeps one that has gained a version': [{ v1: ['a'] }, { v1: ['a'], v2: ['a'] }, '2.0.0'],
    'keeps one that has gained a field and lost another': [{ v1: ['a'] }, { v1: ['b'] }, '2.0.0'],
    'restores one that has only lost a field': [{ v1: ['a', 'b'] }, { v1: ['a'] }, '1.0.0'],
    'restores one that has only lost a version': [{ v1: ['a'], v2: ['a'] }, { v2: ['a'] }, '1.0.0'],
    'keeps one that both versions convert': [
      { v1: [], v2: [] },
      { v1: [], v2: ['a'] },
      '2.0.0',
      { oldOptions: converts, newOptions: converts },
    ],
    'restores one that the server has refused': [
      { v1: ['a'] },
      { v1: ['a', 'b'] },
      '1.0.0',
      { error: 'CustomResourceDefinition.apiextensions.k8s.io "things.app.example.com" is invalid: spec.scope' },
    ],
  };
  for (const [title, [older, newer, source, options]] of Object.entries(cases)) {
    it(title, async () => {
      const app = await failing(older, newer, options);
      expect([app.fleet.east, sourceOf(app)]).to.deep.equal(['1.0.0', source]);
    });
  }

  it('goes on keeping it when the set is rendered again', async () => {
    const app = await failing({ v1: ['a'] }, { v1: ['a', 'b'] });
    await app.annotate({ 'weir.dev/version': '1.x' });
    await app.configure('debug');
    expect([app.fleet.east, sourceOf(app)]).to.deep.equal(['1.0.0+debug', '2.0.0']);
  });

  it('keeps it for a downgrade too', async () => {
    const app = await failing({ v1: ['a'] }, { v1: ['a', 'b'] });
    await app.behave(() => 'Ready');
    await app.annotate({ 'weir.dev/retry': '1' });
    await app.annotate({ 'weir.dev/version': '1.x', 'weir.dev/allow-downgrade': 'true' });
    expect([app.path('east').slice(-2), sourceOf(app)]).to.deep.equal([['2.0.0', '1.0.0'], '2.0.0']);
  });

  it('keeps it when the older version is published again', async () => {
    const app = await failing({ v1: ['a'] }, { v1: ['a', 'b'] });
    await app.behave(() => 'Failed');
    await app.publish([release('1.0.0', { v1: ['a'] }, { container: { args: ['--fixed'] } })]);
    expect(app.manifest('Deployment', 'east').spec.template.spec.containers[0].args).to.deep.equal(['--fixed']);
    expect(sourceOf(app)).to.equal('2.0.0');
  });

  it('keeps it on the way up again, until the version that brought it', async () => {
    const catalog = [
      release('1.0.0', { v1: ['a'] }),
      release('1.1.0', { v1: ['a'] }, { replaces: '1.0.0' }),
      release('2.0.0', { v1: ['a', 'b'] }, { replaces: '1.1.0' }),
      release('3.0.0', { v1: ['a'] }, { replaces: '2.0.0' }),
    ];
    const annotations = {
      'weir.dev/allow-downgrade': 'true',
      'weir.dev/clusters': 'east',
      'weir.dev/version': '2.0.0',
    };
    const app = await Scenario.of(catalog, { annotations });
    for (const [version, source] of [
      ['1.0.0', '2.0.0'],
      ['1.1.0', '2.0.0'],
      ['3.0.0', '3.0.0'],
    ]) {
      await app.annotate({ 'weir.dev/version': version });
      expect([app.fleet.east, sourceOf(app)]).to.deep.equal([version, source]);
    }
    expect(app.head('east').metadata.annotations).not.to.have.property('weir.dev/history');
  });

  const refusals = {
    'does not serve v1': [{ v1: ['a'] }, { v2: ['a'] }],
    'needs the conversion webhook of app.v2.0.0': [
      { v1: ['a'] },
      { v1: ['a'], v2: ['a'] },
      { oldOptions: converts, newOptions: converts },
    ],
  };
  for (const [why, shapes] of Object.entries(refusals)) {
    it(`refuses on a fleet to drop a version, if the newer CRD ${why}`, async () => {
      const app = await failing(...shapes);
      expect(app.fleet.east).to.equal('2.0.0');
      expect(app.condition('RollbackFailed').message).to.equal(
        'On cluster east: Cannot go back to app.v1.0.0. app.v1.0.0 drops v2 from CRD things.app.example.com, and the hub cannot tell ' +
          `whether that holds data. The newer CRD cannot stay, as it ${why}; go forward to a fixed version.`,
      );
    });
  }
});
