import { expect } from 'chai';
import { compareObjects } from '../../../src/controllers/slices/compare.js';
import { applyOverrides } from '../../../src/controllers/slices/override.js';
import { condense } from '../../../src/controllers/slices/rules/managed-fields.js';
import { managedByWeir } from '../../../src/controllers/slices/rules/owned-paths.js';
import { parsePath } from '../../../src/slices/field-path.js';
import { configMap, overrides, secret, times } from '../../slices/objects.js';
import { appliedObject, emitted, planned, stateOf } from './runs.js';

function overriddenRun(run, live = {}) {
  const seen = [...run.entries].map(([id, { entry }]) => [
    id,
    { version: '', live: live[entry.manifest.metadata.name] },
  ]);
  return emitted(applyOverrides(), { ...run, observations: new Map(seen) });
}
const compared = async (run, live?) => emitted(compareObjects(), await overriddenRun(run, live));
const weirOwns = (fieldsV1) => ({ manager: 'weir', operation: 'Apply', fieldsV1 });

describe('The vertex "override"', () => {
  async function dataFor(list, data?, options?) {
    const run = await planned([configMap('a', { a: '1' }, overrides(...list))], options);
    return stateOf(await overriddenRun(run, { a: data && configMap('a', data) }), 'a').entry.manifest.data;
  }

  it('applies in order those whose condition is true of the live object', async () => {
    const list = [
      { path: 'self.data.b', value: 'first' },
      { path: 'self.data.b', value: 'second', condition: "self.data.mode == 'on'" },
      { path: 'self.data.a', value: null, condition: 'has(self.data)' },
      { path: 'self.data.c', value: 'never', condition: "'true'" },
    ];
    expect(await dataFor(list)).to.eql({ a: '1', b: 'first' });
    expect(await dataFor(list, {})).to.eql({ b: 'first' });
    expect(await dataFor(list, { mode: 'on' })).to.eql({ b: 'second' });
  });

  it('takes a value from an expression, unless there is no object or it gives no JSON', async () => {
    const valueOf = async (valueExpression, data?) =>
      (await dataFor([{ path: 'self.data.a', valueExpression }], data)).a;
    expect(await valueOf("{'n': [size(self.data) + 1, 0.5, b'hi', false]}", {})).to.eql({ n: [1, 0.5, 'aGk=', false] });
    expect(await valueOf("'2'")).to.equal('1');
    for (const expression of ['null', 'self.absent', 'timestamp(0)', 'int', '1.0 / 0.0'])
      expect(await valueOf(expression, {}), expression).to.equal('1');
  });

  it('shows the head as the Composition', async () => {
    const condition = 'composition.metadata.deletionTimestamp == null && size(composition.metadata.annotations) == 1';
    const valueExpression = "cel.bind(m, composition.metadata, [m.namespace, m.name, m.annotations.tier].join(' '))";
    const list = [{ path: 'self.data.a', condition, valueExpression }];
    expect(await dataFor(list, {}, { annotations: { tier: 'gold' } })).to.eql({ a: 'shop app gold' });
  });

  it('sets the rules that a head can set, and no others', async () => {
    const set = (name) => ({ path: `self.metadata.annotations["eno.azure.io/${name}"]`, value: 'true' });
    const run = await overriddenRun(await planned([configMap('a', {}, overrides(set('replace'), set('fail-open')))]));
    const { rules, manifest } = stateOf(run, 'a').entry;
    expect([rules.replace, rules.failOpen, manifest.metadata.annotations]).to.eql([true, false, undefined]);
  });

  it('fails an entry that it would make another object, or an invalid one', async () => {
    const interval = { path: 'self.metadata.annotations["eno.azure.io/reconcile-interval"]', value: 'hunter2' };
    const run = await compared(
      await planned([
        configMap('a', {}, overrides({ path: 'self.metadata.namespace', value: 'kube-system' })),
        configMap('b', {}, overrides(interval)),
        secret('c', {}, overrides(interval)),
      ]),
    );
    expect(stateOf(run, 'a').error).to.contain('may not change the type, the name or the namespace');
    expect(stateOf(run, 'b').error).to.contain('must be a duration');
    expect(stateOf(run, 'c').error).to.contain('withheld').and.not.contain('hunter2');
    expect([...run.entries.values()].filter(({ pending }) => pending)).to.eql([]);
  });

  it('leaves to later runs what one has no budget for, and stops at the limit of one object', async () => {
    const costing = (name, size) =>
      configMap(name, {}, overrides({ path: 'self.data.b', value: 'x', condition: `size(lists.range(${size})) > 0` }));
    let run = await planned([costing('over', 900_000), ...times(3, (n) => costing(`c${n}`, 260_000))]);
    const decided = [];
    for (let round = 0; round < 4; round++) {
      run = await compared(run);
      decided.push([...run.entries.values()].filter(({ pending }) => pending?.object.data.b).length);
    }
    expect(decided).to.eql([0, 1, 2, 3]);
    expect(stateOf(run, 'over').error).to.contain('past the cost limit');
  });

  it('has an object written when they ask for something else, and not when they only follow it', async () => {
    async function needsWrite(override, data, owned) {
      const run = await overriddenRun(await planned([configMap('a', { a: '1' }, overrides(override))]));
      const managedFields = [
        weirOwns({ 'f:data': Object.fromEntries(['other', ...owned].map((key) => [`f:${key}`, {}])) }),
      ];
      const live = appliedObject(run, 'a', { data, metadata: { managedFields } });
      return stateOf(await compared(run, { a: live }), 'a').pending !== undefined;
    }
    const [path, condition] = ['self.data.a', 'has(self.data.on)'];
    expect(await needsWrite({ path, value: '2', condition }, { a: '1' }, ['a'])).to.equal(false);
    expect(await needsWrite({ path, value: '2', condition }, { a: '1', on: '' }, ['a'])).to.equal(true);
    expect(await needsWrite({ path, condition }, { a: '1', on: '' }, ['a'])).to.equal(true);
    expect(await needsWrite({ path, condition }, { a: 'theirs', on: '' }, [])).to.equal(false);
    expect(await needsWrite({ path, valueExpression: path }, { a: 'theirs' }, [])).to.equal(false);
  });
});

describe('pathManagedByEno', () => {
  it('is true of what Weir has applied and nobody has changed since', () => {
    const ours = { 'k:{"name":"a"}': { '.': {}, 'f:image': {}, 'f:args': {}, 'f:resources': {} } };
    const theirs = { 'k:{"name":"a"}': { 'f:resources': { 'f:cpu': {} } }, 'k:{"name":"b"}': { 'f:image': {} } };
    const managedFields = [weirOwns({ 'f:list': ours }), { manager: 'other', fieldsV1: { 'f:list': theirs } }];
    const list = [
      { name: 'b', image: 'b' },
      { name: 'a', image: 'a', args: ['x'], resources: { cpu: '1' } },
    ];
    const isManaged = (path) =>
      managedByWeir(condense({ metadata: { managedFields }, list }))(parsePath(`self.${path}`));
    for (const path of ['list[name="a"].image', 'list[1].image', 'list[*].image', 'list[1].args[0]'])
      expect(isManaged(path), path).to.equal(true);
    for (const path of ['list[name="b"].image', 'list[0]', 'list[1].resources.cpu', 'list[1].resources.new', 'other'])
      expect(isManaged(path), path).to.equal(false);
    expect(managedByWeir(undefined)(['list'])).to.equal(false);
  });
});
