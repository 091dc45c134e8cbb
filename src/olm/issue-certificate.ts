import { KeyObject, webcrypto } from 'node:crypto';

export interface IssuedCertificate {
  readonly certificate: string;
  readonly key: string;
  readonly authority: string;
}

const algorithm = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const clockSkew = 3600_000;

/** A serving certificate in PEM, from an authority of its own. The authority's key is dropped, so it signs no other. */
export async function issueCertificate(
  dnsNames: readonly string[],
  expires: number,
  now = Date.now(),
): Promise<IssuedCertificate> {
  const x509 = await import('@peculiar/x509');
  const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
    webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']);
  const [authorityKeys, keys] = await Promise.all([newKeys(), newKeys()]);
  const terms = {
    notBefore: new Date(now - clockSkew),
    notAfter: new Date(expires),
    signingAlgorithm: algorithm,
  };

  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    ...terms,
    name: `CN=weir-${webcrypto.randomUUID()}`,
    keys: authorityKeys,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });
  const certificate = await x509.X509CertificateGenerator.create({
    ...terms,
    subject: 'CN=webhook',
    issuer: authority.subject,
    publicKey: keys.publicKey,
    signingKey: authorityKeys.privateKey,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      new x509.SubjectAlternativeNameExtension(dnsNames.map((value) => ({ type: 'dns', value }))),
    ],
  });
  return {
    certificate: `${certificate.toString('pem')}\n`,
    key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
    authority: `${authority.toString('pem')}\n`,
  };
}
