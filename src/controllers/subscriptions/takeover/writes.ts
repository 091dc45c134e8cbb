import type { KubeObject, Secret, Unstructured, Write } from '../../../index.js';
import { annotations, certificateLabel, finalizer, olmMarks } from '../../../olm/names.js';
import { crdsAmong, isCrd } from '../../../olm/render/shipped.js';
import { identityOf } from '../../../slices/identity.js';
import { markFields, markOf } from '../../../slices/mark.js';
import type { InstallPlan } from '../../../types/olm/index.js';
import { authorityHashOf, type CertificateRequest } from '../rules/certificates.js';
import { isDeleted, type Operator } from '../rules/operator.js';
import { operatorOf } from '../rules/operator-keys.js';
import { releaseOn, renderRecordOn } from '../rules/records.js';
import { deletions, patchMetadata } from '../rules/writes.js';
import type { Takeover } from './decide.js';
import { inheritedFields, olmKeysOn } from './fields.js';
import { refersTo, refersToCrd } from './marks.js';
import { csvNamesOf, type OlmInstall } from './read.js';
import { serviceSuffixes } from './sort.js';

/** OLM's certificate, as the Secret that Weir asks for. The pods serve it, and OLM's webhook configurations trust it. */
export function keptCertificate({ generated }: Takeover, request: CertificateRequest): Secret | undefined {
  const name = `${request.dnsNames[0]!.split('.')[0]}-cert`;
  const secret = generated.find(({ kind, metadata }) => kind === 'Secret' && metadata.name === name) as
    Secret | undefined;
  const { 'tls.crt': certificate, 'tls.key': key, olmCAKey } = secret?.data ?? {};
  if (request.previous || !secret || !certificate || !key || !olmCAKey) return undefined;
  const data = { 'tls.crt': certificate, 'tls.key': key, 'ca.crt': olmCAKey, olmCAKey };
  const notes = { ...request.metadata.annotations, [olmMarks.authorityHash]: authorityHashOf({ data }) };
  const { apiVersion, kind, type } = secret;
  return { apiVersion, kind, metadata: { ...request.metadata, annotations: notes }, type, data };
}

/**
 * Ends a takeover whose set is applied. What Weir now has is freed of OLM's owners, labels and field managers, and what
 * it has replaced is deleted.
 */
export function sweepWrites(takeover: Takeover, operator: Operator): Write[][] {
  const { shipped, generated, replaced, install } = takeover;
  const [installed] = operator.heads.flatMap((head) => releaseOn(head)?.name ?? []);
  // The set's status may be from before an object lost its mark, so what it lists counts as Weir's too.
  const listed = new Set(operator.heads.flatMap((head) => renderRecordOn(head)?.objects ?? []).map(identityOf));
  const isKept = (object: KubeObject): boolean => {
    const { labels = {}, name } = object.metadata;
    const isDefaultAccount = object.kind === 'ServiceAccount' && name === 'default';
    const isCondition = object.kind === 'OperatorCondition' && name === installed;
    const isWeirs = markOf(object) !== undefined || listed.has(identityOf(object)) || certificateLabel in labels;
    return isWeirs || isCrd(object) || isDefaultAccount || isCondition;
  };
  const writes = [
    ...[...shipped, ...generated, ...replaced].filter(isKept).flatMap((object) => release(object, install, installed)),
    ...deletions(replaced.filter((object) => !isKept(object))),
  ];
  return inOrder(writes, takeover, operator);
}

/** For an operator that is uninstalled first: what the garbage collector will not remove with its ClusterServiceVersion. */
export function discardWrites(takeover: Takeover, operator: Operator): Write[][] {
  const converted = crdsAmong(takeover.shipped).filter(
    (crd) => !markOf(crd) && crd.spec?.conversion?.webhook?.clientConfig?.service?.namespace === operator.namespace,
  );
  const patch = { spec: { conversion: { strategy: 'None', webhook: null } } };
  const writes = [
    ...deletions(takeover.replaced.filter((object) => !markOf(object))),
    ...converted.map((object): Write => ({ verb: 'patch', object, patch })),
  ];
  return inOrder(writes, takeover, operator);
}

/**
 * An object goes before those by which it is found, and before its owner, so a run that is cut off loses track of none.
 * All are found by the ClusterServiceVersions, or where those have gone by the CRDs.
 */
function inOrder(writes: readonly Write[], { install }: Takeover, operator: Operator): Write[][] {
  const at = (stage: Stage): Write[] => writes.filter(({ object }) => stageOf(object) === stage);
  return [
    at('callers and attachments'),
    at('others'),
    at('copies'),
    install.plans.flatMap((plan) => leavePlan(plan, csvNamesOf(install), operator)),
    at('CRDs'),
    install.csvs.map((csv) => claim(csv, operator)),
  ];
}

type Stage = 'callers and attachments' | 'others' | 'copies' | 'CRDs';

/** A caller sends requests to the operator. An attachment is found only by the name of a Deployment or a binding. */
function stageOf(object: KubeObject): Stage {
  const { kind, metadata } = object;
  if (isCrd(object)) return 'CRDs';
  if (kind === 'ClusterServiceVersion') return 'copies';
  const isCaller = kind.endsWith('WebhookConfiguration') || kind === 'APIService';
  const isAttachment = [serviceSuffixes.certificate, serviceSuffixes.reader].some((end) => metadata.name.endsWith(end));
  return isCaller || isAttachment ? 'callers and attachments' : 'others';
}

/** Frees an object of OLM's owners, labels and field managers. `installed` is the version that the set has. */
function release(object: Unstructured, install: OlmInstall, installed: string | undefined): Write[] {
  const { ownerReferences = [] } = object.metadata;
  const owners = ownerReferences.filter((owner) => !refersTo(owner, csvNamesOf(install)) && !refersToCrd(owner));
  const keys = olmKeysOn(object, install);
  const managedFields = inheritedFields(object);
  const hasKeys = keys.labels.length + keys.annotations.length > 0;
  if (!managedFields && !hasKeys && owners.length === ownerReferences.length) return [];

  // If OLM's fields are another version's, they must not wait for the next hop. A mark with no hash brings an apply.
  const mark = markOf(object);
  const isOutdated =
    managedFields && object.kind === 'Deployment' && !ownerReferences.some(({ name }) => name === installed);
  const reapply = mark && isOutdated ? markFields({ ...mark, hash: undefined }).annotations : {};
  const unset = (names: string[]): object => Object.fromEntries(names.map((name) => [name, null]));
  return [
    patchMetadata(object, {
      ownerReferences: owners,
      labels: unset(keys.labels),
      annotations: { ...unset(keys.annotations), ...reapply },
      managedFields,
    }),
  ];
}

/** One of OLM's plans covers the whole namespace, so the last of its Subscriptions to leave it deletes it. */
function leavePlan(plan: InstallPlan, csvs: readonly string[], { subscriptions }: Operator): Write[] {
  const { ownerReferences = [] } = plan.metadata;
  const owners = ownerReferences.filter(({ uid }) => !subscriptions.some(({ metadata }) => metadata.uid === uid));
  const hasLeft = owners.length < ownerReferences.length;
  if (operatorOf(plan)) return [];
  if (owners.length > 0) return hasLeft ? [patchMetadata(plan, { ownerReferences: owners })] : [];
  const isNamed = csvs.some((name) => plan.spec.clusterServiceVersionNames.includes(name));
  return hasLeft || isNamed ? deletions([plan]) : [];
}

/** One that is being deleted can gain no finalizer, so OLM's goes on holding it. */
function claim(csv: KubeObject, { key }: Operator): Write {
  const others = (csv.metadata.finalizers ?? []).filter((name) => name !== olmMarks.finalizer && name !== finalizer);
  return patchMetadata(csv, {
    labels: { [olmMarks.managed]: null },
    annotations: { [annotations.operator]: key },
    finalizers: isDeleted(csv) ? undefined : [...others, finalizer],
  });
}
