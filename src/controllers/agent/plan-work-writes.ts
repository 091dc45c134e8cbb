import { hold, Subject, type Context, type Handled, type Staged, type Write } from '../../index.js';
import type { GatheredWork } from './gather-work.js';
import { localSlice } from './rules/local-slice.js';

/** Not the slice graph's field manager, so that storing a bundle removes none of that graph's annotations. */
const fieldManager = 'weir-bundles';
const soon = { after: 500 };

/** Plans the apply of the slice that stores a bundle, or the delete of that slice. */
export class PlanWorkWrites extends Subject<GatheredWork, Staged> {
  constructor() {
    super('plan work writes');
  }

  protected handle(work: GatheredWork, context: Context): Handled {
    const { received, existing, head, parts, namespace } = work;
    const { spec, ...origin } = received;
    const write = (...writes: Write[]): Handled => this.emit({ stages: writes.map((one) => [one]) }, context);
    if (!spec)
      return existing && !existing.metadata.deletionTimestamp ? write({ verb: 'delete', object: existing }) : undefined;

    const slice = localSlice(origin, spec, work);
    if (!slice) return hold('MissingParts', 'A head is stored after its parts.', soon);
    const stored = [existing, head, ...parts].find((other) => other?.metadata.name === slice.metadata.name);
    if (stored?.metadata.deletionTimestamp) return hold('Deleting', 'The slice of that name has to go first.', soon);
    const namespaceObject = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
    const objects = work.namespaceExists ? [slice] : [namespaceObject, slice];
    return write(...objects.map((object): Write => ({ verb: 'apply', object, fieldManager })));
  }
}
