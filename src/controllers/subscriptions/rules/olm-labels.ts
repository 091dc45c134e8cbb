import { olmMarks } from '../../../olm/names.js';
import { isLabelValue } from '../../../types/names.js';
import type { ParsedCsv } from '../../../olm/render/csv.js';
import { webhookName } from '../../../olm/render/webhooks.js';
import type { Unstructured } from '../../../types/object.js';
import { olmLabel } from './operator-keys.js';

type Labels = Record<string, string>;

export interface LabelledInstall {
  readonly namespace: string;
  readonly package: string;
  readonly csv: ParsedCsv;
}

export const managedLabel: Labels = { [olmMarks.managed]: 'true' };

/** What marks an object as part of an operator. Several operators can share such an object. */
export function componentLabels({ namespace, package: pkg }: LabelledInstall): Labels {
  return { ...managedLabel, ...olmLabel(namespace, pkg) };
}

/**
 * For a Deployment, role, binding or webhook configuration that is made from the CSV. Operators find their CSV and their
 * webhooks by these, and OLM, if it comes back, updates such an object in place and removes it with the CSV.
 */
export function ownerLabels(object: Unstructured, install: LabelledInstall): Labels {
  const { csv } = install;
  const labels = {
    [olmMarks.owner]: csv.metadata.name,
    [olmMarks.ownerKind]: 'ClusterServiceVersion',
    // To OLM, a role in a target namespace belongs to the copy of the CSV there.
    [olmMarks.ownerNamespace]: object.metadata.namespace ?? install.namespace,
    ...webhookLabel(object, csv),
  };
  return { ...componentLabels(install), ...(Object.values(labels).every(isLabelValue) && labels) };
}

function webhookLabel({ webhooks }: Unstructured, { spec }: ParsedCsv): Labels {
  const name = (webhooks as { name: string }[] | undefined)?.[0]?.name;
  const webhook = spec.webhookdefinitions.find((each) => webhookName(each) === name);
  return webhook ? { 'olm.webhook-description-generate-name': webhook.generateName } : {};
}

export function withLabels(object: Unstructured, added: Labels): Unstructured {
  return { ...object, metadata: { ...object.metadata, labels: { ...object.metadata.labels, ...added } } };
}
