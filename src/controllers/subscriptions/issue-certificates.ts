import { Secret, step, type Subject } from '../../index.js';
import { issueCertificate } from '../../olm/issue-certificate.js';
import { certificateLifetime, pemOf, type CertificateRequest } from './rules/certificates.js';
import { goingAhead, type ClusterState, type OperatorRun } from './rules/run.js';

const firstCertificate = /^-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/;

/** Makes the webhook certificates that are missing, damaged or about to expire, for the sets that go ahead. */
export function issueCertificates(): Subject<OperatorRun> {
  return step('issue certificates', async (run: OperatorRun) => {
    const withSecrets = async (cluster: ClusterState): Promise<ClusterState> => {
      const due = goingAhead(cluster)?.rendered?.certificates.due ?? [];
      if (due.length === 0) return cluster;
      return { ...cluster, secrets: await Promise.all(due.map((request) => issue(request, run.operator.now))) };
    };
    const clusters = await Promise.all(run.clusters.map(withSecrets));
    return { ...run, clusters, leaving: await Promise.all(run.leaving.map(withSecrets)) };
  });
}

async function issue({ metadata, dnsNames, previous }: CertificateRequest, now: number): Promise<Secret> {
  const { certificate, key, authority } = await issueCertificate(dnsNames, now + certificateLifetime, now);
  // Running pods serve the old certificate until they are replaced, so its authority stays trusted.
  const trusted = authority + (firstCertificate.exec(pemOf(previous, 'ca.crt'))?.[0] ?? '');
  const encode = (pem: string): string => Buffer.from(pem).toString('base64');
  return {
    apiVersion: Secret.apiVersion,
    kind: 'Secret',
    metadata: { ...metadata, resourceVersion: previous?.metadata.resourceVersion },
    type: 'kubernetes.io/tls',
    // OLM looks for the authority in `olmCAKey`, and keeps the certificate if it is given the operator back.
    data: {
      'tls.crt': encode(certificate),
      'tls.key': encode(key),
      'ca.crt': encode(trusted),
      olmCAKey: encode(trusted),
    },
  };
}
