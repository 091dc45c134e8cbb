import { expect } from 'chai';
import fc from 'fast-check';
import { assembleSet } from '../../../src/controllers/slices/assemble.js';
import { setGates } from '../../../src/controllers/slices/gates.js';
import { orderWrites } from '../../../src/controllers/slices/order.js';
import { planEntries } from '../../../src/controllers/slices/plan-entries.js';
import { pruneLeftovers } from '../../../src/controllers/slices/prune.js';
import { recordOrphaning } from '../../../src/controllers/slices/record-orphaning.js';
import { reportOf } from '../../../src/controllers/slices/rules/set-report.js';
import { setTransforms } from '../../../src/controllers/slices/transforms.js';
import { hold, step, Subject } from '../../../src/index.js';
import { markOf } from '../../../src/slices/mark.js';
import { VirtualTime } from '../../../src/testing/index.js';
import { bulky, configMap, deployment, eno, object, times, widget, widgetCrd } from '../../slices/objects.js';
import {
  appliedObject,
  compared,
  emitted,
  gathered,
  memoryOf,
  planned,
  served,
  stagesOf,
  stateOf,
  through,
} from './runs.js';

const ordered = async (run, live?) => emitted(orderWrites(), await compared(run, live));

describe('assemble', () => {
  it('reads a set again only when what it asks for has changed', async () => {
    const memory = memoryOf(await planned([configMap('a')]));
    const revisionAt = async (metadata) =>
      (await emitted(assembleSet(), gathered([configMap('a')], { memory, metadata }))).revision;
    expect(await revisionAt({ resourceVersion: '6' })).to.equal(memory.revision);
    expect(await revisionAt({ generation: 2 })).not.to.equal(memory.revision);
  });

  it('names a part that is missing', async () => {
    const set = gathered(times(4, (n) => bulky(`b${n}`)));
    expect((await emitted(assembleSet(), { ...set, parts: [] })).revision.content.missing).to.eql([
      set.parts[0].metadata.name,
    ]);
  });
});

describe('set transforms', () => {
  async function transformed(transform) {
    const transforms = setTransforms(new VirtualTime());
    transforms.add(step('edit', (set) => ({ ...set, objects: transform(set.objects) })));
    return through(transforms, await emitted(assembleSet(), gathered([configMap('a'), configMap('b')])));
  }

  it('keeps each entry in its place in the status, whatever is added, moved or taken out', async () => {
    const { emitted: set } = await transformed(([, b]) => [configMap('c'), { ...b, data: { a: '2' } }]);
    const run = await emitted(planEntries(), { ...set, kinds: new Map([['v1/ConfigMap', served(configMap('a'))]]) });
    const { layout, objects } = reportOf(run);
    expect(stateOf(run, 'b').entry.manifest.data).to.eql({ a: '2' });
    expect([layout.slices[0].entries[1], layout.added]).to.eql(['ConfigMap shop/b', ['ConfigMap shop/c']]);
    expect(objects.get(layout.slices[0].entries[0]).status).to.include({ reconciled: true, deleted: true });
  });

  it('ends the run, and names the transform, if that emits something that is no object', async () => {
    const { outcome, all } = await transformed(() => [{ kind: 'ConfigMap' }]);
    expect([outcome.error.message, all]).to.eql(['edit failed: apiVersion is missing', []]);
  });
});

describe('plan entries', () => {
  it('carries readiness over only to the same manifest, and an error to any', async () => {
    const first = await planned([configMap('a'), configMap('b'), configMap('c')]);
    const run = await compared(first, { a: appliedObject(first, 'a'), b: appliedObject(first, 'b') });
    run.entries.set('ConfigMap shop/c', { ...stateOf(run, 'c'), error: 'no' });
    const changed = (name) => configMap(name, { a: '2' });
    const next = await planned([configMap('a'), changed('b'), changed('c')], {
      memory: memoryOf(run),
      metadata: { generation: 2 },
    });
    expect([...next.entries.values()].map(({ status, error }) => [status.ready, error])).to.eql([
      ['1970-01-01T00:00:00Z', undefined],
      [undefined, undefined],
      [undefined, 'no'],
    ]);
  });
});

describe('compare', () => {
  it('asks for a write of what is absent or has drifted, at the version that it saw', async () => {
    const run = await planned(['absent', 'drifted', 'same'].map((name) => configMap(name)));
    const live = { drifted: appliedObject(run, 'drifted', { data: { a: '2' } }), same: appliedObject(run, 'same') };
    const { entries } = await compared(run, live);
    expect([...entries.values()].map(({ pending }) => pending?.object.metadata.resourceVersion)).to.eql([
      '1',
      '7',
      undefined,
    ]);
  });

  it("gives an entry an error, and no write, for another set's object that differs", async () => {
    const other = await planned([configMap('a', { a: '2' })], { metadata: { name: 'app', namespace: 'other' } });
    const theirs = appliedObject(other, 'a');
    const run = await planned([object('v1', 'ConfigMap', 'a', { data: { a: '1' }, metadata: { namespace: 'other' } })]);
    const { error, pending } = stateOf(await compared(run, { a: theirs }), 'a');
    expect([error, pending]).to.eql([
      'it belongs to the set other/app, and differs from this manifest at .data.a',
      undefined,
    ]);
  });
});

describe('order', () => {
  it('makes a stage of each rank of kinds', async () => {
    const run = await planned([deployment('web'), configMap('a'), configMap('b'), object('v1', 'ServiceAccount', 's')]);
    expect(stagesOf(await ordered(run))).to.eql([['apply s'], ['apply a', 'apply b'], ['apply web']]);
  });

  it('goes no further than a CRD until that is established', async () => {
    const run = await planned([widgetCrd('a.test'), widget('a.test', 'w')]);
    const withCrd = (status) => ({
      'widgets.a.test': appliedObject(run, 'widgets.a.test', {
        status: { conditions: [{ type: 'Established', status }] },
      }),
    });
    expect(stagesOf(await ordered(run))).to.eql([['apply widgets.a.test']]);
    expect(await ordered(run, withCrd('False'))).to.deep.include({ stages: [], unfinished: true });
    expect(stagesOf(await ordered(run, withCrd('True')))).to.eql([['apply w']]);
  });

  it('starts no readiness group before all lower ones are ready, and no tombstone before its replacement stands', async () => {
    const entry = fc.record({
      group: fc.integer({ min: 0, max: 3 }),
      state: fc.constantFrom('absent', 'unready', 'ready', 'tombstone'),
    });
    const holds = async (entries) => {
      const manifests = entries.map(({ group }, n) =>
        configMap(`c${n}`, {}, eno({ 'readiness-group': `${group}`, readiness: 'has(self.data.on)' })),
      );
      const isTombstone = (_, n) => entries[n].state === 'tombstone';
      const run = await planned(
        manifests.filter((...each) => !isTombstone(...each)),
        { tombstones: manifests.filter(isTombstone) },
      );
      const live = entries.map(({ state }, n) => [
        `c${n}`,
        state === 'absent' ? undefined : appliedObject(run, `c${n}`, { data: state === 'ready' ? { on: '' } : {} }),
      ]);
      const expected = entries.flatMap(({ group, state }, n) => {
        const waits = entries.some((other) => other.group < group && other.state !== 'ready');
        const isReplaced = !entries.some((other) => other.group === group && other.state === 'absent');
        return waits
          ? []
          : state === 'absent'
            ? `apply c${n}`
            : state === 'tombstone' && isReplaced
              ? `delete c${n}`
              : [];
      });
      expect(stagesOf(await ordered(run, Object.fromEntries(live))).flat()).to.have.members(expected);
    };
    await fc.assert(fc.asyncProperty(fc.array(entry, { maxLength: 6 }), holds), { seed: 1, numRuns: 60 });
  });

  it('puts a write that has failed before after the others', async () => {
    const run = await planned([configMap('failing'), deployment('web')]);
    run.entries.set('ConfigMap shop/failing', { ...stateOf(run, 'failing'), retry: { failures: 1, at: 0 } });
    expect(stagesOf(await ordered(run))).to.eql([['apply web'], ['apply failing']]);
  });
});

describe('prune', () => {
  const all = [object('v1', 'ServiceAccount', 's'), deployment('operator'), widget('a.test', 'w')];
  const terminating = { metadata: { deletionTimestamp: '1970-01-01T00:00:00Z', finalizers: ['a.test/clean-up'] } };

  async function prune(live, changes = {}) {
    const before = await planned(all);
    const leftovers = Object.entries(live)
      .map(([name, fields]) => appliedObject(before, name, fields))
      .map((object) => ({ object, mark: markOf(object), kept: false }));
    return emitted(pruneLeftovers(), { ...(await planned([])), leftovers, now: 1000, ...changes });
  }

  it('gives another set a second to take an object over', async () => {
    expect(await prune({ s: {} }, { now: 0 })).to.deep.include({ stages: [], unfinished: true, wakeAt: 1000 });
  });

  it('deletes custom resources, waits until they have gone, and then deletes the rest in the opposite order by kind', async () => {
    expect(stagesOf(await prune({ s: {}, operator: {}, w: {} }))).to.eql([['delete w']]);
    const waiting = await prune({ s: {}, operator: {}, w: terminating });
    expect([waiting.stages, waiting.hold.message]).to.eql([
      [],
      'Waiting for Widget.a.test shop/w to be deleted (finalizers: a.test/clean-up)',
    ]);
    expect(stagesOf(await prune({ s: {}, operator: {} }))).to.eql([['delete operator'], ['delete s']]);
  });

  it('waits for no finalizer without an operator, or for long with one that is not ready', async () => {
    expect(stagesOf(await prune({ s: {}, w: terminating }))).to.eql([['delete s']]);
    expect(stagesOf(await prune({ operator: {}, w: terminating }, { date: 600_000 }))).to.eql([['delete operator']]);
  });

  it('keeps an operator while a custom kind cannot be listed', async () => {
    const { stages, remaining } = await prune({ operator: {} }, { unlistable: new Map([['a.test/v1/Widget', 'no']]) });
    expect([stages, remaining.get('a.test/v1/Widget')]).to.eql([[], 'cannot be removed: no']);
  });
});

describe('set gates', () => {
  class Freeze extends Subject {
    protected handle = () => hold('Frozen', 'Not today.', { after: 5 });
  }
  async function gated(run) {
    const gates = setGates(new VirtualTime());
    gates.add(new Freeze());
    return through(gates, run);
  }

  it("holds a run's writes for the first gate that says so", async () => {
    const frozen = await gated(await ordered(await planned([configMap('a')])));
    expect([frozen.emitted.stages, frozen.emitted.hold.reason, frozen.outcome.after]).to.eql([[], 'Frozen', 5]);
    const paused = await gated(
      await ordered(await planned([configMap('a')], { annotations: { 'weir.dev/paused': 'true' } })),
    );
    expect(paused.emitted.hold.reason).to.equal('Paused');
  });

  it('shows an added gate no set that has nothing to write', async () => {
    expect((await gated(await planned([]))).emitted.hold).to.equal(undefined);
  });

  it('holds a set that lacks a part', async () => {
    const run = await planned(
      times(4, (n) => bulky(`b${n}`)),
      { parts: [] },
    );
    expect((await gated(run)).emitted.hold.reason).to.equal('MissingParts');
  });
});

describe('record orphaning', () => {
  it('annotates a head once, whatever its version is by then', async () => {
    const writeFor = (annotations) => emitted(recordOrphaning({ has: () => true }), gathered([], { annotations }).head);
    const { object, patch } = await writeFor({});
    expect([object.metadata.resourceVersion, patch.metadata.uid]).to.eql([undefined, 'head']);
    expect(await writeFor(patch.metadata.annotations)).to.equal(undefined);
  });
});
