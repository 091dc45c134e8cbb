import { createHash, createPrivateKey, X509Certificate } from 'node:crypto';
import { digest } from '../../../formats/digest.js';
import type { Secret } from '../../../types/builtin.js';
import type { ObjectMeta } from '../../../types/object.js';
import { annotations, certificateLabel, olmMarks } from '../../../olm/names.js';
import type { ParsedCsv } from '../../../olm/render/csv.js';
import { certificateName, serviceName } from '../../../olm/render/names.js';
import { servingDeployments } from '../../../olm/render/webhooks.js';
import { isLeftByOlm } from '../takeover/marks.js';
import type { Operator } from './operator.js';

const day = 24 * 3600_000;
export const certificateLifetime = 730 * day;
/** Long enough for a pause, or a cluster of the fleet that is cut off, to end before the old one expires. */
const renewalLead = 30 * day;

export interface CertificateRequest {
  readonly metadata: ObjectMeta;
  readonly dnsNames: readonly string[];
  /** The Secret as it is, if there is one. Its authority stays trusted while pods still serve its certificate. */
  readonly previous: Secret | undefined;
}

export interface Certificates {
  /** By Deployment. */
  readonly usable: ReadonlyMap<string, Secret>;
  /** Those that are absent, damaged or about to expire. */
  readonly due: readonly CertificateRequest[];
  readonly renewAt: number;
}

/** On the hub, each cluster of the fleet has its own Secret, so that none holds another's key. */
export function secretName(deployment: string, cluster: string | undefined): string {
  return [certificateName(deployment), cluster].filter(Boolean).join('.');
}

/** The cluster that a certificate's Secret is for. The name before it has no dot. */
export function clusterOfSecret({ metadata }: Secret): string | undefined {
  return /\.(.+)/.exec(metadata.name)?.[1];
}

export function certificatesFor(operator: Operator, cluster: string | undefined, csv: ParsedCsv): Certificates {
  const { namespace, key, now } = operator;
  const usable = new Map<string, Secret>();
  const due = [];
  let renewAt = Infinity;
  // OLM's webhook configurations would not trust a new certificate, so a renewal waits until they have gone.
  const lead = !cluster && operator.csvs.some(isLeftByOlm) ? 0 : renewalLead;
  for (const deployment of servingDeployments(csv)) {
    const name = secretName(deployment, cluster);
    const host = `${serviceName(deployment)}.${namespace}`;
    const secret = operator.certificates.find(({ metadata }) => metadata.name === name);
    const renewal = secret ? expiryOf(secret, `${host}.svc`) - lead : 0;
    if (secret && renewal > now) {
      usable.set(deployment, secret);
      renewAt = Math.min(renewAt, renewal);
    } else {
      const metadata = {
        name,
        namespace,
        labels: { [certificateLabel]: 'true', [olmMarks.managed]: 'true' },
        annotations: { [annotations.operator]: key },
      };
      due.push({ metadata, dnsNames: [host, `${host}.svc`, `${host}.svc.cluster.local`], previous: secret });
    }
  }
  return { usable, due, renewAt };
}

export function fingerprintOf({ data }: Secret): string {
  return digest(`${data?.['tls.crt']} ${data?.['ca.crt']}`);
}

/** What restarts the pods when their certificate changes. While that is still OLM's, it is what OLM put there. */
export function podAnnotationsOf(secret: Secret): Record<string, string> {
  const hash = authorityHashOf(secret);
  return secret.metadata.annotations?.[olmMarks.authorityHash] === hash
    ? { [olmMarks.authorityHash]: hash }
    : { [annotations.certificate]: fingerprintOf(secret) };
}

export function authorityHashOf(secret: Pick<Secret, 'data'>): string {
  return createHash('sha256').update(pemOf(secret, 'ca.crt')).digest('hex');
}

export function pemOf(secret: Pick<Secret, 'data'> | undefined, key: string): string {
  return Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
}

/** Zero unless the Secret holds a certificate for the host, with its key, and its authority first in `ca.crt`. */
function expiryOf(secret: Secret, host: string): number {
  try {
    const certificate = new X509Certificate(pemOf(secret, 'tls.crt'));
    const sound =
      certificate.checkHost(host) !== undefined &&
      certificate.checkPrivateKey(createPrivateKey(pemOf(secret, 'tls.key'))) &&
      certificate.verify(new X509Certificate(pemOf(secret, 'ca.crt')).publicKey);
    return sound ? Date.parse(certificate.validTo) : 0;
  } catch {
    return 0;
  }
}
