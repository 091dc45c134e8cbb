import { freePort } from '../../src/testing/loopback.js';
import { repeat, seconds, type Figure } from '../figures.js';
import { Rig } from '../rig.js';
import { applySets, smallMaps, times } from '../workloads.js';

const count = 10_000;

/** How long `/state` takes, which an open page asks for once a second. The controller does nothing else meanwhile. */
async function answers(port: number, rounds: number, what: string, queries: Record<string, string>): Promise<Figure[]> {
  const ask = (query: string): Promise<unknown> =>
    fetch(`http://127.0.0.1:${port}/state?view=objects&${query}`).then((reply) => reply.json());
  const figures: Figure[] = [
    { what: `${what}: the first answer`, samples: [1000 * (await seconds(() => ask('')))], unit: 'ms' },
  ];
  for (const [name, query] of Object.entries(queries)) {
    const { each } = await repeat(5 * rounds, async () => ({ each: 1000 * (await seconds(() => ask(query))) }));
    figures.push({ what: `${what}: ${name}`, samples: each, unit: 'ms', atMost: 100 });
  }
  return figures;
}

export async function measure(rounds: number): Promise<Figure[]> {
  const port = await freePort();
  const withPage = [`--ui-bind-address=${port}`];
  const applied = await Rig.use(async (rig) => {
    await rig.startWeir(withPage);
    await applySets(rig, 'default', [smallMaps('default', count)]);
    return answers(port, rounds, 'A set of 10,000 objects', { 'a search that finds them all': 'search=map' });
  });
  const rows = await Rig.use(async (rig) => {
    await rig.startWeir(withPage);
    await applySets(
      rig,
      'default',
      times(count, () => []),
    );
    return answers(port, rounds, '10,000 sets', {
      'the list': '',
      'a search, with a set picked': 'search=set-99&object=ResourceSlice/default/set-9999',
    });
  });
  return [...applied, ...rows];
}
