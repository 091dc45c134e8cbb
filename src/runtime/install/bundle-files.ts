import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { printYaml } from '../../formats/documents.js';
import { csvNameOf, type Bundle } from './bundle.js';

/** The bundle as the documents of a file-based catalog, with its manifests inlined, so that it needs no bundle image. */
export function catalogOf({ release, csv, crds, apis }: Bundle): object[] {
  const { name, version, channel, replaces } = release;
  const entry = { name: csv.metadata.name, ...(replaces && { replaces: csvNameOf(name, replaces) }) };
  const properties = [
    { type: 'olm.package', value: { packageName: name, version } },
    ...apis.map(({ group, kind, version }) => ({ type: 'olm.gvk', value: { group, kind, version } })),
    ...[csv, ...crds].map((object) => ({
      type: 'olm.bundle.object',
      value: { data: Buffer.from(JSON.stringify(object)).toString('base64') },
    })),
  ];
  return [
    { schema: 'olm.package', name, defaultChannel: channel },
    { schema: 'olm.channel', package: name, name: channel, entries: [entry] },
    { schema: 'olm.bundle', package: name, name: entry.name, image: '', properties },
  ];
}

/** The bundle as a folder, with a Dockerfile for its image. It deletes nothing. */
export async function writeBundle({ release: { name, channel }, csv, crds }: Bundle, folder: string): Promise<void> {
  const labels = Object.entries({
    'mediatype.v1': 'registry+v1',
    'manifests.v1': 'manifests/',
    'metadata.v1': 'metadata/',
    'package.v1': name,
    'channels.v1': channel,
    'channel.default.v1': channel,
  }).map(([key, value]) => [`operators.operatorframework.io.bundle.${key}`, value] as const);
  const dockerfile = [
    'FROM scratch',
    ...labels.map(([key, value]) => `LABEL ${key}=${value}`),
    'COPY manifests /manifests/',
    'COPY metadata /metadata/',
  ];
  const files = new Map([
    [`manifests/${name}.clusterserviceversion.yaml`, printYaml([csv])],
    ...crds.map((crd) => [`manifests/${crd.metadata.name}.yaml`, printYaml([crd])] as const),
    ['metadata/annotations.yaml', printYaml([{ annotations: Object.fromEntries(labels) }])],
    ['bundle.Dockerfile', `${dockerfile.join('\n')}\n`],
  ]);
  for (const part of ['manifests', 'metadata']) await mkdir(join(folder, part), { recursive: true });
  for (const [path, text] of files) await writeFile(join(folder, path), text);
  const others = (await readdir(join(folder, 'manifests'))).filter((file) => !files.has(`manifests/${file}`));
  if (others.length > 0)
    console.error(`These were in manifests/ already, and are part of the bundle too: ${others.join(', ')}`);
}
