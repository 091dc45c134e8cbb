import { setTimeout as sleep } from 'node:timers/promises';
import { repeat, type Figure } from '../figures.js';
import { Rig, type AuditedRequest } from '../rig.js';
import { applySets, prepareSubscriptions, smallMaps } from '../workloads.js';

const isAllowed = ({ verb, objectRef }: AuditedRequest): boolean =>
  !objectRef || verb === 'list' || verb === 'watch' || objectRef.resource === 'leases';

export function measure(rounds: number): Promise<Figure[]> {
  return Rig.use(async (rig) => {
    const { resident } = await repeat(rounds, async () => {
      const running = await rig.startWeir();
      await sleep(10_000);
      const resident = running.resident();
      await running.stop();
      return { resident };
    });

    rig.plane.rollOutDeployments();
    const first = await rig.startWeir();
    await applySets(rig, 'default', [smallMaps('default', 2000)]);
    await (
      await prepareSubscriptions(rig, await rig.namespace('idle'), 20)
    )();
    await sleep(5000);
    await first.stop();

    await rig.requests();
    const second = await rig.startWeir();
    await sleep(70_000);
    const others = (await rig.requests()).filter((request) => !isAllowed(request));
    for (const { verb, requestURI } of others.slice(0, 20)) console.error(`Unexpected: ${verb} ${requestURI}`);
    return [
      { what: '`weir run`, idle: resident memory', samples: resident, unit: 'MiB', atMost: 100 },
      {
        what: 'A restart and an idle minute: requests but discovery, lists, watches and the Lease',
        samples: [others.length],
        atMost: 0,
      },
      {
        what: 'The same: resident memory, with its 2,000 objects and 20 operators',
        samples: [second.resident()],
        unit: 'MiB',
      },
    ];
  });
}
