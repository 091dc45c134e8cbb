import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdir, open } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { printYaml } from '../../src/formats/documents.js';
import { freePort } from '../../src/testing/loopback.js';
import { ensurePrograms } from '../../src/testing/programs.js';
import { startServer } from '../../src/testing/server.js';
import { terminate } from '../../src/testing/tether.js';
import { CatalogSource } from '../../src/types/olm/index.js';
import { crane } from '../../scripts/image/base.js';
import { repeat, seconds, type Figure } from '../figures.js';
import { Rig } from '../rig.js';

const size = 100e6;
const run = promisify(execFile);
const words = (count: number): string =>
  randomBytes(3 * count)
    .toString('hex')
    .replace(/.{6}/g, '$& ');
const times = <T>(count: number, make: (index: number) => T): T[] => Array.from({ length: count }, (_, at) => make(at));

/** The two forms that catalogs are published in. Each is one file, which is the harder case. */
const shapes = {
  'YAML, bundles of 5 kB': {
    print: (documents: object[]) => `---\n${printYaml(documents)}`,
    content: () => {
      const specDescriptors = times(30, () => ({ description: words(8), displayName: words(2), path: words(1) }));
      return [{ type: 'olm.csv.metadata', value: { description: words(100), specDescriptors } }];
    },
  },
  'JSON, bundles of 250 kB inlined': {
    print: (documents: object[]) => documents.map((document) => JSON.stringify(document, undefined, 4)).join('\n'),
    content: () => {
      const manifest = () => JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', data: { text: words(5400) } });
      return times(5, () => ({ type: 'olm.bundle.object', value: { data: btoa(manifest()) } }));
    },
  },
};

function packageOf(name: string, content: () => object[]): object[] {
  const entries = times(25, (at) => ({ name: `${name}.v1.${at}.0`, replaces: `${name}.v1.${at - 1}.0` }));
  const apis = times(4, (at) => ({
    type: 'olm.gvk',
    value: { group: `${name}.example`, version: 'v1', kind: `K${at}` },
  }));
  const bundles = entries.map((entry, at) => ({
    schema: 'olm.bundle',
    package: name,
    name: entry.name,
    image: `registry.example/operators/${name}@sha256:${randomBytes(32).toString('hex')}`,
    properties: [{ type: 'olm.package', value: { packageName: name, version: `1.${at}.0` } }, ...apis, ...content()],
  }));
  const channel = { schema: 'olm.channel', package: name, name: 'stable', entries };
  return [{ schema: 'olm.package', name, defaultChannel: 'stable' }, channel, ...bundles];
}

/** A new `weir run` reads the image, and its liveness probe is asked ten times a second meanwhile. */
async function load(rig: Rig, image: string) {
  const { client } = rig.plane;
  const running = await rig.startWeir();
  await sleep(3000);
  const metadata = { name: 'large', namespace: 'default' };
  let [took, probe] = [0, 0];
  const growth = await running.growthDuring(async () => {
    took = await seconds(async () => {
      const { apiVersion, kind } = CatalogSource;
      await client.create({ apiVersion, kind, metadata, spec: { sourceType: 'grpc', image } });
      for (;;) {
        probe = Math.max(probe, await seconds(async () => (await fetch(`${running.url('probes')}/healthz`)).text()));
        const { connectionState, message } = (await client.get(CatalogSource, metadata))!.status ?? {};
        if (message) throw new Error(message);
        if (connectionState?.lastObservedState === 'READY') return;
        await sleep(100);
      }
    });
  });
  await running.stop();
  await client.delete(CatalogSource, metadata);
  return { growth, took, probe: probe * 1000 };
}

export function measure(rounds: number): Promise<Figure[]> {
  return Rig.use(async (rig) => {
    const programs = await ensurePrograms(crane);
    const host = `127.0.0.1:${await freePort()}`;
    const registry = await startServer(programs.crane, ['registry', 'serve', '--address', host], {
      log: join(rig.folder, 'registry.log'),
      ready: () => fetch(`http://${host}/v2/`),
    });
    try {
      await mkdir(join(rig.folder, 'configs'));
      const figures: Figure[] = [];
      for (const [shape, { print, content }] of Object.entries(shapes)) {
        const file = await open(join(rig.folder, 'configs/index'), 'w');
        for (let written = 0, count = 0; written < size; count++) {
          written += (await file.write(print(packageOf(`operator-${count}`, content)))).bytesWritten;
        }
        await file.close();
        await run('tar', ['-cf', 'layer.tar', 'configs/index'], { cwd: rig.folder });
        await run(programs.crane, ['append', '-f', 'layer.tar', '-t', `${host}/catalog`], { cwd: rig.folder });

        const { growth, took, probe } = await repeat(rounds, () => load(rig, `${host}/catalog`));
        figures.push(
          {
            what: `A catalog image of 100 MB (${shape}): peak memory growth`,
            samples: growth,
            unit: 'MiB',
            atMost: 100,
          },
          { what: 'The same: slowest answer to a probe', samples: probe, unit: 'ms', atMost: 1000 },
          { what: 'The same: time until `READY`', samples: took, unit: 's' },
        );
      }
      return figures;
    } finally {
      await terminate(registry);
    }
  });
}
