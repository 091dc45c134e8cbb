import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { brotliCompress, brotliDecompress, constants } from 'node:zlib';
import { Secret, type KubeObject } from '../../../index.js';
import { annotations, savedBundleLabel } from '../../../olm/names.js';
import { Subscription } from '../../../types/olm/index.js';
import type { Operator } from '../rules/operator.js';
import type { BundleContent } from '../rules/run.js';

// A bundle may hold Secrets, so its copy is one. The right to write Secrets must not be enough to have Weir apply
// something, so the copy is trusted only if it has the digest that the head records.

/** A Secret holds 1 MiB. */
const largestCopy = 1_000_000;
/** The default quality would take seconds for a large CRD. */
const params = { [constants.BROTLI_PARAM_QUALITY]: 5 };

const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

export function savedBundleName(digest: string): string {
  return `weir-bundle-${digest.slice(0, 20)}`;
}

/** Undefined for a bundle that is too large. */
export async function toSavedBundle(
  { namespace, key, subscription }: Operator,
  bundle: BundleContent,
): Promise<{ digest: string; secret: Secret } | undefined> {
  const bytes = await promisify(brotliCompress)(JSON.stringify(bundle), { params });
  if (bytes.length > largestCopy) return undefined;
  const digest = digestOf(bytes);
  const { name, uid = '' } = subscription!.metadata;
  const metadata: KubeObject['metadata'] = {
    name: savedBundleName(digest),
    namespace,
    labels: { [savedBundleLabel]: 'true' },
    annotations: { [annotations.operator]: key },
    ownerReferences: [{ apiVersion: Subscription.apiVersion, kind: Subscription.kind, name, uid }],
  };
  const data = { 'bundle.json.br': bytes.toString('base64') };
  return { digest, secret: { apiVersion: Secret.apiVersion, kind: 'Secret', metadata, immutable: true, data } };
}

/** Undefined if the Secret is gone, or has been replaced. */
export async function fromSavedBundle(secret: Secret | undefined, digest: string): Promise<BundleContent | undefined> {
  const bytes = Buffer.from(secret?.data?.['bundle.json.br'] ?? '', 'base64');
  if (digestOf(bytes) !== digest) return undefined;
  const json = await promisify(brotliDecompress)(bytes, { maxOutputLength: 256 * 1024 * 1024 });
  return JSON.parse(json.toString()) as BundleContent;
}
