import { ratios, repeat, type Figure } from '../figures.js';
import { Rig } from '../rig.js';
import { typicalMaps, Watcher, type ClientName } from '../watchers.js';

const count = 10_000;
const clients: ClientName[] = ['bare', 'makeInformer', 'weir'];

/**
 * Every client sees the same 10,000 updates twice over. In the stream they arrive as they are made, so waking up is
 * most of the cost. In the burst a relay holds the watch back until all are made, and they arrive back to back. The
 * warm stream is 10,000 more, by when V8 has compiled the code.
 */
async function round(rig: Rig, revision: number): Promise<Record<string, number>> {
  const results: Record<string, number> = {};
  const watchers = [];
  for (const client of clients) {
    const relay = await rig.plane.relay();
    let release!: () => void;
    const held = new Promise<void>((resolve) => (release = resolve));
    relay.intercept(
      ({ isWatch }) => isWatch,
      () => held,
    );
    const live = await Watcher.start(client, rig.plane.kubeconfig, 'shop');
    const late = await Watcher.start(client, relay.kubeconfig, 'shop');
    results[`heap ${client}`] = live.synced.heap / live.synced.size;
    watchers.push({ client, live, late, release, stream: await live.count(count) });
  }
  await rig.applyAll(typicalMaps('shop', count, revision));
  for (const { client, stream } of watchers) results[`stream ${client}`] = await stream();
  for (const { client, late, release } of watchers) {
    const burst = await late.count(count);
    release();
    results[`burst ${client}`] = await burst();
    await late.stop();
  }
  const warmStreams = await Promise.all(watchers.map(({ live }) => live.count(count)));
  await rig.applyAll(typicalMaps('shop', count, revision + 1));
  for (const [index, { client, live }] of watchers.entries()) {
    results[`warm stream ${client}`] = await warmStreams[index]();
    await live.stop();
  }
  return results;
}

export function measure(rounds: number): Promise<Figure[]> {
  return Rig.use(async (rig) => {
    await rig.applyAll(typicalMaps(await rig.namespace('shop'), count));
    const samples = await repeat(rounds, (index) => round(rig, 2 * index + 1));
    const beside = (what: string, peer: ClientName): number[] =>
      ratios(samples[`${what} weir`], samples[`${what} ${peer}`]);
    return [
      ...['stream', 'burst', 'warm stream'].flatMap((pace) => [
        { what: `CPU per event, in a ${pace}`, samples: samples[`${pace} weir`], unit: 'µs' },
        {
          what: `CPU per event, in a ${pace}: beside a bare loop`,
          samples: beside(pace, 'bare'),
          unit: '×',
          atMost: 1.5,
        },
        {
          what: `CPU per event, in a ${pace}: beside \`makeInformer\``,
          samples: beside(pace, 'makeInformer'),
          unit: '×',
          atMost: 1,
        },
      ]),
      { what: 'Heap per cached object, at 10,000', samples: samples['heap weir'], unit: 'bytes' },
      {
        what: 'Heap per cached object: beside `makeInformer`',
        samples: beside('heap', 'makeInformer'),
        unit: '×',
        atMost: 0.6,
      },
    ];
  });
}
