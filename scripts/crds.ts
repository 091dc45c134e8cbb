import { printYaml } from '../src/formats/documents.js';
import { servedKinds } from '../src/types/served.js';

/** The files of `deploy/crds`, by path. */
export function crdFiles(): Record<string, string> {
  const header = '# Generated from src/types by `npm run generate`.\n';
  const crds = servedKinds.map((kind) => kind.crd()).map((crd) => [`${crd.spec.names.plural}.yaml`, crd] as const);
  const kustomization = {
    apiVersion: 'kustomize.config.k8s.io/v1beta1',
    kind: 'Kustomization',
    resources: crds.map(([file]) => file),
  };
  const files = [...crds, ['kustomization.yaml', kustomization] as const];
  return Object.fromEntries(files.map(([file, value]) => [`deploy/crds/${file}`, header + printYaml([value])]));
}
