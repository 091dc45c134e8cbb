import { ratios, repeat, seconds, type Figure } from '../figures.js';
import { Rig } from '../rig.js';
import { objectsIn, operators, prepareSubscriptions, times } from '../workloads.js';

const count = 20;

export async function measure(rounds: number): Promise<Figure[]> {
  const withKubectl = async (rig: Rig): Promise<Record<'kubectl' | 'objects', number>> => {
    const namespace = await rig.namespace('shop');
    const objects = [];
    for (const folder of await operators(
      rig,
      times(count, (n) => `${namespace}${n}`),
    )) {
      objects.push(...objectsIn(await rig.weir('render', folder, '--namespace', namespace)));
    }
    const file = await rig.save('rendered.json', objects);
    rig.plane.rollOutDeployments();
    return { kubectl: await seconds(() => rig.kubectlApply(file)), objects: objects.length };
  };
  const withWeir = async (rig: Rig): Promise<Record<'weir' | 'requests', number>> => {
    rig.plane.rollOutDeployments();
    const running = await rig.startWeir();
    const subscribe = await prepareSubscriptions(rig, await rig.namespace('shop'), count);
    await rig.requests();
    const weir = await subscribe();
    const requests = await rig.requests();
    await running.stop();
    return { weir, requests: requests.length };
  };
  const { kubectl, objects, weir, requests } = await repeat(rounds, async () => ({
    ...(await Rig.use(withKubectl)),
    ...(await Rig.use(withWeir)),
  }));
  return [
    {
      what: `20 operators: \`kubectl apply --server-side\` of their ${objects[0]} rendered objects`,
      samples: kubectl,
      unit: 's',
    },
    { what: '20 operators: Subscriptions, until every CSV has succeeded', samples: weir, unit: 's' },
    { what: '20 operators: time beside kubectl', samples: ratios(weir, kubectl), unit: '×', atMost: 2 },
    { what: "20 operators: Weir's requests", samples: requests },
  ];
}
