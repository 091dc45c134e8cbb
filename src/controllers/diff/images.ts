import type { Unstructured } from '../../index.js';
import { isCrd } from '../../olm/render/shipped.js';
import { identityOf } from '../../slices/identity.js';
import { isMap } from '../../types/json.js';
import { listOf, mapOf, Text } from './lenient.js';

const Containers = listOf(mapOf({ name: Text, image: Text, env: listOf(mapOf({ name: Text, value: Text })) }));

/** A line for each container whose image changes, and for each `RELATED_IMAGE_` variable, which names an operand's. */
export function imageChanges(before: readonly Unstructured[], after: readonly Unstructured[]): string[] {
  const [old, next] = [imagesIn(before), imagesIn(after)];
  return [...new Set([...next.keys(), ...old.keys()])].flatMap((place) =>
    old.get(place) === next.get(place)
      ? []
      : `${place}: ${old.get(place) ?? '(none)'} -> ${next.get(place) ?? '(none)'}`,
  );
}

function imagesIn(objects: readonly Unstructured[]): Map<string, string> {
  const images = new Map<string, string>();
  for (const object of objects.filter((object) => !isCrd(object))) {
    for (const { name, image, env } of containersIn(object.spec ?? object.template)) {
      const related = env.filter(({ name }) => name.startsWith('RELATED_IMAGE_'));
      for (const each of [{ name: '', value: image }, ...related].filter(({ value }) => value)) {
        const place = [identityOf(object), `container ${name}`, each.name].filter(Boolean).join(', ');
        // A custom resource may have several pod templates, whose containers share a name.
        images.set(place, [images.get(place) ?? [], each.value].flat().join(', '));
      }
    }
  }
  return images;
}

/** At any depth, so that CronJobs and custom workloads count too. */
function containersIn(value: unknown): ReturnType<typeof Containers.parse> {
  if (Array.isArray(value)) return value.flatMap(containersIn);
  return Object.entries(isMap(value) ? value : {}).flatMap(([field, content]) =>
    field === 'containers' || field === 'initContainers' ? Containers.parse(content) : containersIn(content),
  );
}
