import { expect } from 'chai';
import fc from 'fast-check';
import { ClusterNotes } from './support/notes.js';
import { Rig } from './support/rig.js';

const clusters = ['east', 'west'];
const cluster = fc.constantFrom(...clusters);
const slot = fc.nat(2);

const step = fc.oneof(
  { weight: 4, arbitrary: fc.record({ do: fc.constant('put' as const), cluster, slot }) },
  { weight: 3, arbitrary: fc.record({ do: fc.constant('delete' as const), cluster, slot }) },
  { weight: 4, arbitrary: fc.record({ do: fc.constant('wait' as const), ms: fc.constantFrom(3, 500, 6_000, 40_000) }) },
  fc.record({ do: fc.constant('drift' as const), cluster, slot }),
  fc.record({ do: fc.constant('restart source' as const) }),
  fc.record({
    do: fc.constant('restart agent' as const),
    cluster,
    empty: fc.boolean(),
    clock: fc.constantFrom(-1e6, 0, 1e6),
  }),
  fc.record({ do: fc.constant('cut' as const), role: fc.constantFrom('source' as const, 'agent' as const, undefined) }),
);

/** Lost, on time, late, or repeated. */
const fate = fc.constantFrom([], [], [1], [1], [1], [700], [9_000], [1, 1], [1, 20_000]);

describe('A source and its agents', () => {
  it('converge under lost, repeated and reordered events and restarts, and no deleted resource comes back', async () => {
    const property = fc.asyncProperty(
      fc.array(step, { maxLength: 40, size: 'max' }),
      fc.array(fate, { minLength: 1, maxLength: 30 }),
      async (steps, fates) => {
        const rig = new Rig();
        const { hub, network, time } = rig;
        let sent = 0;
        network.fate = () => fates[sent++ % fates.length]!;

        const resurrected: string[] = [];
        const deleted = new Set<string>();
        class Watched extends ClusterNotes {
          override carryOut(received: Parameters<ClusterNotes['carryOut']>[0]) {
            if (!received.spec) deleted.add(received.id);
            else if (deleted.has(received.id)) resurrected.push(received.id);
            super.carryOut(received);
          }
        }
        await rig.startSource();
        const agents = new Map<string, Awaited<ReturnType<Rig['startAgent']>>>();
        for (const name of clusters) agents.set(name, await rig.startAgent(new Watched(), name));

        // Like a UID, an id is never used again.
        const ids = new Map<string, string>();
        let serial = 0;
        for (const step of steps) {
          const place = 'slot' in step ? `${step.cluster} ${step.slot}` : '';
          if (step.do === 'put') {
            if (!ids.has(place)) ids.set(place, `id${++serial}`);
            rig.source.publish(hub.put(step.cluster, ids.get(place)!, `text ${++serial}`));
          } else if (step.do === 'delete' && ids.has(place)) {
            rig.source.publish(hub.remove(step.cluster, ids.get(place)!));
            ids.delete(place);
          } else if (step.do === 'drift') {
            const { agent, store } = agents.get(step.cluster)!;
            const row = store.rows.get(ids.get(place)!);
            if (row) row.text = `${row.text.split('+')[0]}+${++serial}`;
            if (row) agent.publish(ids.get(place)!);
          } else if (step.do === 'restart source') {
            network.cut('source');
            await rig.source.stop();
            await rig.startSource();
          } else if (step.do === 'restart agent') {
            const { agent, store } = agents.get(step.cluster)!;
            await agent.stop();
            agents.set(
              step.cluster,
              await rig.startAgent(step.empty ? new Watched() : store, step.cluster, 2e12 + step.clock),
            );
          } else if (step.do === 'cut') network.cut(step.role);
          await time.advance(step.do === 'wait' ? step.ms : 1);
        }

        network.fate = () => [1];
        await time.advance(240_000);
        for (const [name, { store }] of agents) {
          const wanted = [...hub.on(name)].map(([id, { version, text, seen, deleting }]) => ({
            id,
            version,
            text,
            seen,
            deleting,
          }));
          const held = [...store.rows].map(([id, { version, text }]) => ({
            id,
            version,
            text: text.split('+')[0],
            seen: text,
            deleting: undefined,
          }));
          expect(held).to.have.deep.members(wanted);
          expect(rig.source.isSilent(name) && wanted.length > 0).not.to.equal(true);
        }
        expect(resurrected).to.eql([]);

        network.take();
        await time.advance(130_000);
        expect(network.take().filter((line) => line.startsWith('spec'))).to.eql([]);
      },
    );
    await fc.assert(property, {
      seed: Number(process.env.WEIR_TEST_SEED ?? 6),
      numRuns: Number(process.env.WEIR_TEST_RUNS ?? 150),
    });
  }).timeout(600_000);
});
