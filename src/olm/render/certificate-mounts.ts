import type { PodSpec } from './config.js';

type Volume = NonNullable<PodSpec['volumes']>[number];
type Mount = NonNullable<PodSpec['containers'][number]['volumeMounts']>[number];

/** Where operators look for their serving certificate: controller-runtime's place, and the older one. */
const places = [
  { file: 'tls', mount: { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs' } },
  { file: 'apiserver', mount: { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates' } },
];
const mounts = places.map(({ mount }) => mount);

function volumesOf(secretName: string): Volume[] {
  return places.map(({ mount: { name }, file }) => ({
    name,
    secret: { secretName, items: ['crt', 'key'].map((part) => ({ key: `tls.${part}`, path: `${file}.${part}` })) },
  }));
}

/** OLM v1's way: drops the volumes that use the certificate's names or paths, and adds its own at the end. */
export function mountCertificate(pod: PodSpec, secretName: string): PodSpec {
  const atOurPaths = pod.containers
    .flatMap(({ volumeMounts = [] }) => volumeMounts)
    .filter((mount) => mounts.some(({ mountPath }) => mountPath === mount.mountPath));
  const displaced = new Set([...mounts, ...atOurPaths].map(({ name }) => name));
  const others = <T extends { name: string }>(items: T[] = []): T[] => items.filter(({ name }) => !displaced.has(name));
  return {
    ...pod,
    volumes: [...others(pod.volumes), ...volumesOf(secretName)],
    containers: pod.containers.map((container) => ({
      ...container,
      volumeMounts: [...others(container.volumeMounts), ...mounts],
    })),
  };
}

/**
 * OLM v0's way, down to the order, since any difference in a pod template restarts the pods at a takeover. A container
 * that mounts one of the two volumes itself keeps its path. A volume that loses its mount stays, and the kubelet ignores it.
 */
export function mountCertificateAsV0(pod: PodSpec, secretName: string): PodSpec {
  const withVolume = (own: Volume[], volume: Volume): Volume[] => {
    const at = own.findIndex(({ name }) => name === volume.name);
    return at < 0 ? [...own, volume] : own.with(at, volume);
  };
  const withMount = (own: Mount[], mount: Mount): Mount[] => {
    const at = own.findIndex(({ name, mountPath }) => name === mount.name || mountPath === mount.mountPath);
    if (at < 0) return [...own, mount];
    return own[at]!.name === mount.name ? own : own.with(at, mount);
  };
  return {
    ...pod,
    volumes: volumesOf(secretName).reduceRight(withVolume, pod.volumes ?? []),
    containers: pod.containers.map((container) => ({
      ...container,
      volumeMounts: mounts.reduceRight(withMount, container.volumeMounts ?? []),
    })),
  };
}
