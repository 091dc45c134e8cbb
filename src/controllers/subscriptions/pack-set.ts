import { canonicalJson, digest } from '../../formats/digest.js';
import { step, type Subject, type Unstructured } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { invalidBundle, withoutNulls } from '../../olm/render/csv.js';
import { identityOf } from '../../slices/identity.js';
import { headAnnotations, manifestAnnotations } from '../../slices/names.js';
import { packSet } from '../../slices/pack.js';
import { differenceOf, jsonCopy } from './rules/difference.js';
import { setNameOf, type Operator } from './rules/operator.js';
import { annotate, encodeRenderRecord, type ObjectSummary, type RenderRecord } from './rules/records.js';
import { forEachCandidate, type Candidate, type OperatorRun } from './rules/run.js';

/** All of an object's annotations together may take 256 KiB. */
const recordLimit = 200 * 1024;

/** Packs each candidate's objects into a set of slices, whose head records how to render them again. */
export function packOperatorSet(): Subject<OperatorRun> {
  return step('pack set', (run: OperatorRun) =>
    forEachCandidate(run, (candidate) => ({ packed: pack(run.operator, candidate) })),
  );
}

function pack(operator: Operator, candidate: Candidate): Candidate['packed'] {
  const { namespace, labels } = operator;
  const { cluster, replaces } = candidate;
  const { release, csv, content, source, crdsFrom } = candidate.bundle!;
  const { scope, config, targets, shipped, digest: inputs } = candidate.rendered!;
  const { operatorGroup, serviceAccount } = scope;
  const objects = candidate.transformed ?? candidate.rendered!.objects;
  const record: RenderRecord = {
    ...withoutNulls({ csv, content, source, crdsFrom, replaces, config, operatorGroup, targets }),
    objects: objects.map((object) => summaryOf(object, shipped)),
    untransformed: undoTransforms(candidate),
  };
  const records = {
    [annotations.operator]: operator.key,
    [annotations.release]: JSON.stringify(release),
    [annotations.renderRecord]: encodeRenderRecord(record),
    [annotations.inputs]: inputs,
    ...(serviceAccount && { [headAnnotations.serviceAccount]: serviceAccount }),
  };
  if (records[annotations.renderRecord].length > recordLimit) {
    const what = record.untransformed ? 'what the transforms take out of it' : 'its install strategy';
    throw invalidBundle(release.name, `${what} is too large to record`);
  }
  try {
    const name = setNameOf(operator, cluster);
    return { record, set: packSet(objects, { name, namespace, cluster, labels, annotations: records }) };
  } catch (error) {
    throw invalidBundle(release.name, (error as Error).message);
  }
}

/** The digest leaves out the version that a shared object is annotated with, so a plan can show it as unchanged. */
function summaryOf(object: Unstructured, shipped: readonly string[]): ObjectSummary {
  const { apiVersion, kind, metadata } = object;
  return {
    apiVersion,
    kind,
    metadata: { name: metadata.name, namespace: metadata.namespace },
    digest: digest(canonicalJson(annotate(object, { [manifestAnnotations.shared]: '' }))),
    shipped: shipped.includes(identityOf(object)),
  };
}

/** Shipped manifests are read back from the set for the next rendering, and must not be transformed twice. */
function undoTransforms({ rendered, transformed }: Candidate): RenderRecord['untransformed'] {
  if (!transformed) return undefined;
  const originals = jsonCopy(rendered!.objects);
  if (!differenceOf(transformed, originals)) return undefined;
  const results = new Map(transformed.map((object) => [identityOf(object), object]));
  return Object.fromEntries(
    originals.flatMap((original) => {
      const identity = identityOf(original);
      const undo = rendered!.shipped.includes(identity) && differenceOf(results.get(identity), original);
      return undo ? [[identity, undo]] : [];
    }),
  );
}
