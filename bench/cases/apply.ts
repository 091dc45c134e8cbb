import { join } from 'node:path';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { servedKinds } from '../../src/types/served.js';
import { applyInBareLoop } from '../bare-loop.js';
import { ratios, repeat, seconds, type Figure } from '../figures.js';
import { Rig, type RigOptions } from '../rig.js';
import { applySets, smallMaps } from '../workloads.js';

const maps = smallMaps('default', 2000);

const withKubectl = (rig: Rig): Promise<number> =>
  rig.save('maps.json', maps).then((file) => seconds(() => rig.kubectlApply(file)));

const withBareLoop = (rig: Rig): Promise<number> => seconds(() => applyInBareLoop(rig.kubeconfig, maps));

async function withWeir(rig: Rig): Promise<number> {
  await rig.startWeir();
  return applySets(rig, 'default', [maps]);
}

/** Each side gets a control plane of its own, so that none inherits another's objects or watches. */
async function speed(rounds: number, setting: string, options: RigOptions): Promise<Figure[]> {
  const { kubectl, bare, weir } = await repeat(rounds, async () => ({
    kubectl: await Rig.use(withKubectl, options),
    bare: await Rig.use(withBareLoop, options),
    weir: await Rig.use(withWeir, options),
  }));
  return [
    { what: `${setting}: \`kubectl apply --server-side\``, samples: kubectl, unit: 's' },
    { what: `${setting}: a bare loop`, samples: bare, unit: 's' },
    { what: `${setting}: one slice, until it is ready`, samples: weir, unit: 's' },
    { what: `${setting}: the loop's speed beside kubectl`, samples: ratios(kubectl, bare), unit: '×' },
    { what: `${setting}: Weir's speed beside kubectl`, samples: ratios(kubectl, weir), unit: '×', atLeast: 1.4 },
  ];
}

async function countRequests(rig: Rig): Promise<Figure[]> {
  const running = await rig.startWeir();
  await rig.requests();
  await applySets(rig, 'default', [maps]);
  await running.stop();
  const requests = await rig.requests();
  const statusWrites = requests.filter(({ objectRef }) => objectRef?.subresource === 'status').length;
  return [
    { what: '2,000 new objects: requests for each', samples: [requests.length / maps.length], atMost: 1.05 },
    { what: '2,000 new objects: status writes', samples: [statusWrites], atMost: 8 },
  ];
}

export async function measure(rounds: number): Promise<Figure[]> {
  const data = process.env.WEIR_TEST_DATA;
  const sliceCrd = data && join(data, 'eno/eno.azure.io_resourceslices.yaml');
  return [
    ...(await speed(rounds, "2,000 new objects, audited, Weir's CRD", {})),
    ...(await speed(rounds, `2,000 new objects, not audited, ${sliceCrd ? 'Eno' : 'Weir'}'s CRD`, {
      audit: false,
      crds: servedKinds.map((kind) => (sliceCrd && kind === ResourceSlice ? sliceCrd : kind)),
    })),
    ...(await Rig.use(countRequests)),
  ];
}
