import { ratios, repeat, type Figure } from '../figures.js';
import { Rig } from '../rig.js';
import { typicalMaps, Watcher } from '../watchers.js';
import { applySets, prepareSubscriptions, smallMaps, times } from '../workloads.js';

type Cost = { seconds: number; memory: number };

/** Each prepares its work on a running Weir, and returns the function that does and times it. */
const workloads: [what: string, small: number, prepare: (rig: Rig, size: number) => Promise<() => Promise<number>>][] =
  [
    ['objects in a set', 1000, async (rig, size) => () => applySets(rig, 'default', [smallMaps('default', size)])],
    [
      'slices',
      100,
      async (rig, size) => () =>
        applySets(
          rig,
          'default',
          times(size, (n) => smallMaps('default', 2, `set-${n}`)),
        ),
    ],
    ['Subscriptions', 20, async (rig, size) => prepareSubscriptions(rig, await rig.namespace('shop'), size)],
  ];

async function tenfold(
  what: string,
  small: number,
  rounds: number,
  cost: (size: number) => Promise<Cost>,
): Promise<Figure[]> {
  const samples = await repeat(rounds, async () => {
    const [few, many] = [await cost(small), await cost(10 * small)];
    return { fewTime: few.seconds, manyTime: many.seconds, fewMemory: few.memory, manyMemory: many.memory };
  });
  const [from, to] = [small, 10 * small].map((size) => size.toLocaleString('en'));
  return [
    { what: `${to} ${what}`, samples: samples.manyTime, unit: 's' },
    {
      what: `${to} ${what}: time beside ${from}`,
      samples: ratios(samples.manyTime, samples.fewTime),
      unit: '×',
      atMost: 12,
    },
    {
      what: `${to} ${what}: memory beside ${from}`,
      samples: ratios(samples.manyMemory, samples.fewMemory),
      unit: '×',
      atMost: 12,
    },
  ];
}

/** Each size has a control plane of its own, since the server reads past other namespaces to list one. */
function cachedObjects(rounds: number): Promise<Figure[]> {
  return Rig.use((small) =>
    Rig.use(async (large) => {
      const rigs = new Map([
        [10_000, small],
        [100_000, large],
      ]);
      for (const [size, rig] of rigs) await rig.applyAll(typicalMaps(await rig.namespace('shop'), size));
      return tenfold('cached objects', 10_000, rounds, async (size) => {
        const watcher = await Watcher.start('weir', rigs.get(size)!.plane.kubeconfig, 'shop');
        await watcher.stop();
        return { seconds: watcher.synced.seconds, memory: watcher.synced.heap };
      });
    }),
  );
}

export async function measure(rounds: number): Promise<Figure[]> {
  const figures = [];
  for (const [what, small, prepare] of workloads) {
    const cost = (size: number): Promise<Cost> =>
      Rig.use(async (rig) => {
        rig.plane.rollOutDeployments();
        const running = await rig.startWeir();
        const work = await prepare(rig, size);
        let seconds = 0;
        const memory = await running.growthDuring(async () => (seconds = await work()));
        return { seconds, memory };
      });
    figures.push(...(await tenfold(what, small, rounds, cost)));
  }
  return [...figures, ...(await cachedObjects(rounds))];
}
