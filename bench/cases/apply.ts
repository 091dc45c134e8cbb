import { ratios, repeat, seconds, type Figure } from '../figures.js';
import { Rig } from '../rig.js';
import { applySets, smallMaps } from '../workloads.js';

const count = 2000;

/** Each side gets a control plane of its own, so that neither inherits the other's objects or watches. */
export async function measure(rounds: number): Promise<Figure[]> {
  const withKubectl = (rig: Rig): Promise<number> =>
    rig.save('maps.json', smallMaps('default', count)).then((file) => seconds(() => rig.kubectlApply(file)));
  const withWeir = async (rig: Rig): Promise<Record<'weir' | 'requests' | 'statusWrites', number>> => {
    const running = await rig.startWeir();
    await rig.requests();
    const weir = await applySets(rig, 'default', [smallMaps('default', count)]);
    await running.stop();
    const requests = await rig.requests();
    const statusWrites = requests.filter(({ objectRef }) => objectRef?.subresource === 'status').length;
    return { weir, requests: requests.length / count, statusWrites };
  };
  const { kubectl, weir, requests, statusWrites } = await repeat(rounds, async () => ({
    kubectl: await Rig.use(withKubectl),
    ...(await Rig.use(withWeir)),
  }));
  return [
    { what: '2,000 new objects: `kubectl apply --server-side`', samples: kubectl, unit: 's' },
    { what: '2,000 new objects: one slice, until it is ready', samples: weir, unit: 's' },
    { what: '2,000 new objects: speed beside kubectl', samples: ratios(kubectl, weir), unit: '×', atLeast: 1.3 },
    { what: '2,000 new objects: requests for each', samples: requests, atMost: 1.05 },
    { what: '2,000 new objects: status writes', samples: statusWrites, atMost: 8 },
  ];
}
