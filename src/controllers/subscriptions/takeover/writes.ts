import type { KubeObject, Secret, Unstructured, Write } from '../../../index.js';
import { annotations, certificateLabel, finalizer } from '../../../olm/names.js';
import { crdsAmong, isCrd } from '../../../olm/render/shipped.js';
import { identityOf } from '../../../slices/identity.js';
import { markOf } from '../../../slices/mark.js';
import type { InstallPlan } from '../../../types/olm/index.js';
import { authorityHashOf, type CertificateRequest } from '../rules/certificates.js';
import { isDeleted, type Operator } from '../rules/operator.js';
import { operatorOf, releaseOn, renderRecordOn } from '../rules/records.js';
import { deletions, patchMetadata } from '../rules/writes.js';
import type { Takeover } from './decide.js';
import { inheritedFields, olmLabelsOn } from './fields.js';
import { isAlongside, olmMarks, refersTo, refersToCrd } from './marks.js';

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
  const { shipped, generated, replaced } = takeover;
  // The set's status may be from before an object lost its mark, so what it lists counts as Weir's too.
  const listed = new Set(operator.heads.flatMap((head) => renderRecordOn(head)?.objects ?? []).map(identityOf));
  const isKept = (object: KubeObject): boolean => {
    const { labels = {}, name } = object.metadata;
    const isDefaultAccount = object.kind === 'ServiceAccount' && name === 'default';
    const isCondition =
      object.kind === 'OperatorCondition' && operator.heads.some((head) => releaseOn(head)?.name === name);
    const isWeirs = markOf(object) !== undefined || listed.has(identityOf(object)) || certificateLabel in labels;
    return isWeirs || isCrd(object) || isDefaultAccount || isCondition;
  };
  const writes = [
    ...[...shipped, ...generated, ...replaced].filter(isKept).flatMap((object) => release(object, takeover)),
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

/** An object goes before those by which it is found, and before its owner, so a run that is cut off loses track of none. */
function inOrder(writes: readonly Write[], { install }: Takeover, operator: Operator): Write[][] {
  const stageOf = ({ object: { kind, metadata } }: Write): number => {
    if (kind.endsWith('WebhookConfiguration') || kind === 'Secret' || metadata.name.endsWith('-auth-reader')) return 0;
    return kind === 'CustomResourceDefinition' || kind === 'ClusterServiceVersion' ? 2 : 1;
  };
  return [
    ...[0, 1, 2].map((stage) => writes.filter((write) => stageOf(write) === stage)),
    install.plans.flatMap((plan) => leavePlan(plan, install.csvs, operator)),
    install.csvs.map((csv) => claim(csv, operator)),
  ];
}

function release(object: Unstructured, { install: { csvs } }: Takeover): Write[] {
  const { ownerReferences = [], annotations: notes = {} } = object.metadata;
  const owners = ownerReferences.filter((owner) => !refersTo(owner, csvs) && !refersToCrd(owner));
  const labels = olmLabelsOn(object);
  const alongside = Object.entries(notes).flatMap((note) => (isAlongside(note, csvs) ? note[0] : []));
  const managedFields = inheritedFields(object);
  if (!managedFields && owners.length === ownerReferences.length && labels.length + alongside.length === 0) return [];
  const unset = (keys: string[]): object => Object.fromEntries(keys.map((key) => [key, null]));
  return [
    patchMetadata(object, {
      ownerReferences: owners,
      labels: unset(labels),
      annotations: unset(alongside),
      managedFields,
    }),
  ];
}

/** One of OLM's plans covers the whole namespace, so the last of its Subscriptions to leave it deletes it. */
function leavePlan(plan: InstallPlan, csvs: readonly KubeObject[], { subscriptions }: Operator): Write[] {
  const { ownerReferences = [] } = plan.metadata;
  const owners = ownerReferences.filter(({ uid }) => !subscriptions.some(({ metadata }) => metadata.uid === uid));
  const hasLeft = owners.length < ownerReferences.length;
  if (operatorOf(plan)) return [];
  if (owners.length > 0) return hasLeft ? [patchMetadata(plan, { ownerReferences: owners })] : [];
  const isNamed = csvs.some(({ metadata }) => plan.spec.clusterServiceVersionNames.includes(metadata.name));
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
