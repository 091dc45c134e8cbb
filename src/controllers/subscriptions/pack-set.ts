import { canonicalJson, digest } from '../../formats/digest.js';
import { step, type Subject, type Unstructured } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { invalidBundle, withoutNulls } from '../../olm/render/csv.js';
import { identityOf } from '../../slices/identity.js';
import { headAnnotations, manifestAnnotations } from '../../slices/names.js';
import { chunksOf, setOf } from '../../slices/pack.js';
import type { SliceSet } from '../../slices/set.js';
import type { SliceResource } from '../../types/resource-slice.js';
import { differenceOf, jsonCopy } from './rules/difference.js';
import { setNameOf, type Operator } from './rules/operator.js';
import { annotate, encodeRenderRecord, type ObjectSummary, type RenderRecord } from './rules/records.js';
import { forEachCandidate, type Candidate, type OperatorRun } from './rules/run.js';
import { sharing } from './rules/sharing.js';

/** All of an object's annotations together may take 256 KiB. */
const recordLimit = 200 * 1024;

/** What the sets of several clusters can have in common. */
interface Content {
  readonly record: RenderRecord;
  readonly encodedRecord: string;
  readonly chunks: readonly SliceResource[][];
}

/** Packs each candidate's objects into a set of slices, whose head records how to render them again. */
export function packOperatorSet(): Subject<OperatorRun> {
  return step('pack set', (run: OperatorRun) => {
    const share = sharing<Content>();
    return forEachCandidate(run, (candidate) => {
      const { cluster, bundle, replaces, rendered, transformed = rendered!.objects } = candidate;
      const content = share([bundle, replaces, rendered!.config, !cluster, ...transformed], () => contentOf(candidate));
      return { packed: { record: content.record, set: setFor(run.operator, candidate, content) } };
    });
  });
}

function contentOf(candidate: Candidate): Content {
  const { cluster, replaces } = candidate;
  const { release, csv, content, source, crdsFrom } = candidate.bundle!;
  const { scope, config, targets, shipped } = candidate.rendered!;
  const { operatorGroup } = scope;
  const objects = candidate.transformed ?? candidate.rendered!.objects;
  const record: RenderRecord = {
    ...withoutNulls({ csv, content, source, crdsFrom, replaces, config, operatorGroup, targets }),
    objects: objects.map((object) => summaryOf(object, shipped)),
    untransformed: undoTransforms(candidate),
  };
  const encodedRecord = encodeRenderRecord(record);
  if (encodedRecord.length > recordLimit) {
    const what = record.untransformed ? 'what the transforms take out of it' : 'its install strategy';
    throw invalidBundle(release.name, `${what} is too large to record`);
  }
  try {
    return { record, encodedRecord, chunks: chunksOf(objects, Boolean(cluster)) };
  } catch (error) {
    throw invalidBundle(release.name, (error as Error).message);
  }
}

function setFor(operator: Operator, { cluster, bundle, rendered }: Candidate, content: Content): SliceSet {
  const { namespace, labels } = operator;
  const { serviceAccount } = rendered!.scope;
  const records = {
    [annotations.operator]: operator.key,
    [annotations.release]: JSON.stringify(bundle!.release),
    [annotations.renderRecord]: content.encodedRecord,
    [annotations.inputs]: rendered!.digest,
    ...(serviceAccount && { [headAnnotations.serviceAccount]: serviceAccount }),
  };
  return setOf(content.chunks, {
    name: setNameOf(operator, cluster),
    namespace,
    cluster,
    labels,
    annotations: records,
  });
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
