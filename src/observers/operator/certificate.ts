import { Secret, type Client, type TypedObserver } from '../../index.js';
import { issueCertificate } from '../../olm/issue-certificate.js';
import { certificateLifetime, pemOf } from '../../olm/operator/certificates.js';
import type { Action } from '../../olm/operator/changes.js';
import { onAction } from './actions.js';

const firstCertificate = /^-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/;

/** Issues a webhook's certificate into its Secret, with the rights that the operator's other objects are applied with. */
export function certificateIssuer(
  client: Client,
  defaultServiceAccount?: string,
): TypedObserver<Action & { action: 'issue certificate' }> {
  return onAction('issue certificate', async ({ request }, { signal, log }) => {
    const { metadata, dnsNames, previous, serviceAccount = defaultServiceAccount } = request;
    const { certificate, key, authority } = await issueCertificate(dnsNames, Date.now() + certificateLifetime);
    // Running pods serve the old certificate until they are replaced, so its authority stays trusted.
    const trusted = authority + (firstCertificate.exec(pemOf(previous, 'ca.crt'))?.[0] ?? '');
    const encode = (pem: string): string => Buffer.from(pem).toString('base64');
    const secret: Secret = {
      apiVersion: Secret.apiVersion,
      kind: 'Secret',
      metadata: { ...metadata, resourceVersion: previous?.metadata.resourceVersion },
      type: 'kubernetes.io/tls',
      data: { 'tls.crt': encode(certificate), 'tls.key': encode(key), 'ca.crt': encode(trusted) },
    };
    const writer = serviceAccount ? client.as(`system:serviceaccount:${metadata.namespace}:${serviceAccount}`) : client;
    await writer.apply(secret, { signal });
    log.info(`Issued the webhook certificate in Secret ${metadata.name}`);
  });
}
