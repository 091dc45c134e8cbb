import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { printYaml } from '../../../../src/formats/documents.js';
import { temporaryFolder } from '../../../support/folder.js';
import { root } from '../../../support/process.js';

export const greeter = join(root, 'examples/greeter-operator');

export function csv(name, version, spec = {}, annotations = {}) {
  return {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: `${name}.v${version}`, annotations },
    spec: { displayName: name, version, install: { strategy: 'deployment', spec: { deployments: [] } }, ...spec },
  };
}

export const inlinedObject = (manifest) => ({
  type: 'olm.bundle.object',
  value: { data: Buffer.from(JSON.stringify(manifest)).toString('base64') },
});

/** A package with one channel, in which each version replaces the one before. Without `image`, manifests are inlined. */
export function packageDocuments(name, versions = ['1.0.0'], { image = undefined, properties = [] } = {}) {
  const entries = versions.map((version, index) => ({
    name: `${name}.v${version}`,
    ...(index > 0 && { replaces: `${name}.v${versions[index - 1]}` }),
  }));
  return [
    { schema: 'olm.package', name, defaultChannel: 'stable' },
    { schema: 'olm.channel', package: name, name: 'stable', entries },
    ...versions.map((version) => ({
      schema: 'olm.bundle',
      package: name,
      name: `${name}.v${version}`,
      image: image ? `${image}:${version}` : '',
      properties: [
        { type: 'olm.package', value: { packageName: name, version } },
        ...(image ? [] : [inlinedObject(csv(name, version))]),
        ...properties,
      ],
    })),
  ];
}

export const packageYaml = (...args: Parameters<typeof packageDocuments>) => printYaml(packageDocuments(...args));

export function bundleFiles(name, version, { channels = 'stable', spec = {}, annotations = {} } = {}) {
  const prefix = 'operators.operatorframework.io.bundle';
  return {
    'manifests/csv.yaml': printYaml([csv(name, version, spec)]),
    'metadata/annotations.yaml': printYaml([
      { annotations: { [`${prefix}.package.v1`]: name, [`${prefix}.channels.v1`]: channels, ...annotations } },
    ]),
  };
}

export function folderOf(files) {
  const folder = temporaryFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export const treeOf =
  (files) =>
  ({ only }) =>
    Object.entries(files)
      .filter(([path]) => only === undefined || path === only)
      .map(([path, text]) => ({ path, content: [Buffer.from(text)] }));

/** The message with which a promise rejects. */
export const failureOf = (promise) =>
  promise.then(
    () => 'it did not fail',
    (error) => error.message,
  );
