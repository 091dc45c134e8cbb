import { step, type Subject } from 'kube-weir';
import type { Extension } from 'kube-weir/controllers';

type Container = { image?: string; env?: { name: string; value?: string }[] };
type Spec = { containers?: Container[]; initContainers?: Container[]; template?: Holder; jobTemplate?: Holder };
type Holder = { spec?: Spec };

/** The containers of a Pod, or of a workload's template. */
function containersOf({ spec }: Holder = {}): Container[] {
  const own = [spec?.containers, spec?.initContainers].flatMap((list) => (Array.isArray(list) ? list : []));
  return spec ? [...own, ...containersOf(spec.template ?? spec.jobTemplate ?? {})] : [];
}

/** Puts the mirror in place of the registry. An image that names none is on Docker Hub. */
export function mirrored(image: string, mirror: string): string {
  if (image.startsWith(`${mirror}/`)) return image;
  const path = image.includes('/') ? image.replace(/^([^/]*[.:][^/]*|localhost)\//, '') : `library/${image}`;
  return `${mirror}/${path}`;
}

export function registryMirror<T extends { objects: object[] }>(mirror: string): Subject<T> {
  return step('registry mirror', (event: T) => {
    for (const container of event.objects.flatMap((object) => containersOf(object))) {
      container.image &&= mirrored(container.image, mirror);
      for (const env of container.env ?? [])
        if (env.name.startsWith('RELATED_IMAGE_')) env.value &&= mirrored(env.value, mirror);
    }
    return event;
  });
}

const mirror = process.env.REGISTRY_MIRROR ?? 'mirror.example.com';
export default (({ slices }) => slices.transform(registryMirror(mirror))) satisfies Extension;
