import { wellFormed } from '../../formats/text.js';
import type { Unstructured } from '../../index.js';
import { crdsAmong } from '../../olm/render/shipped.js';
import { removedFrom } from '../../olm/schema/removed.js';
import { plain } from '../../formats/plain.js';
import { compareSets, type Manifests, type ObjectChange } from './compare-sets.js';
import { grantsIn } from './grants.js';
import { imageChanges } from './images.js';
import { permissionsBeyond } from './permissions.js';
import { webhookChanges } from './webhooks.js';

export interface Section {
  readonly title: string;
  /** Each is one line, with no control codes. */
  readonly lines: readonly string[];
}

/** What a reviewer needs to know of a change to a set. It reads no field of a Secret but its name. No section is empty. */
export function summarize(before: Manifests, after: Manifests): Section[] {
  const changes = compareSets(before, after);
  const ofType = (type: ObjectChange['type']): ObjectChange[] => changes.filter((change) => change.type === type);
  // What is kept goes on running, and granting.
  const remaining = [...after.objects, ...ofType('kept').map((change) => change.before!)];
  const [held, granted] = [grantsIn(before.objects, remaining), grantsIn(remaining, before.objects)];
  return Object.entries({
    Images: imageChanges(before.objects, remaining),
    'Permissions gained': permissionsBeyond(granted, held),
    'Permissions lost': permissionsBeyond(held, granted),
    'Removed from CRDs': ofType('changed').flatMap((change) => crdLosses(change.before!, change.after!)),
    Webhooks: webhookChanges(before.objects, remaining),
    'Objects to be deleted': ofType('deleted').map(({ identity }) => identity),
  }).flatMap(([title, lines]) => (lines.length > 0 ? { title, lines: lines.map(plain) } : []));
}

function crdLosses(...revisions: Unstructured[]): string[] {
  const [before, after] = crdsAmong(revisions);
  if (!before || !after) return [];
  const { name } = after.metadata;
  try {
    const { versions, fields } = removedFrom(before, after);
    return [
      ...versions.map((version) => `${name}: version ${version}`),
      ...fields.map(({ version, path }) => `${name}: field ${path} of ${version}`),
    ];
  } catch {
    return [`${name}: unknown, since its versions are malformed`];
  }
}

/** Enough to read in `kubectl describe`, and small beside the size of an object. */
const brief = { lineLength: 300, sectionLength: 2000 };

/** The summary as indented text. */
export function summaryLines(sections: readonly Section[]): string[] {
  return sections.flatMap(({ title, lines }) => [`${title}:`, ...lines.map((line) => `  ${line}`)]);
}

/** The start of each section, so that a long one crowds out no other. */
export function abridged(sections: readonly Section[]): Section[] {
  return sections.map(({ title, lines }) => {
    let room = brief.sectionLength;
    // The limits are in code units, so `shorten`, which counts characters, could keep twice as much.
    const shown = lines
      .map((line) => (line.length > brief.lineLength ? `${line.slice(0, brief.lineLength)}…` : line))
      .map(wellFormed)
      .filter((line) => (room -= line.length + 3) >= 0);
    const rest = lines.length - shown.length;
    return { title, lines: rest > 0 ? [...shown, `and ${rest} more, which weir diff shows`] : shown };
  });
}
