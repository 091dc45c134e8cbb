import { CustomResourceDefinition, KindNotServedError, Namespace, type Client, type KubeObject } from '../../index.js';
import { headAnnotations } from '../../slices/names.js';
import { OperatorGroup } from '../../types/olm/index.js';

/**
 * The user to impersonate for a set, or undefined to act as Weir. Where there is a default account, whoever writes a
 * slice must not be able to pick a stronger one, so another is taken only on an OperatorGroup's word.
 */
export async function userFor(
  client: Reader,
  head: KubeObject,
  defaultAccount: string | undefined,
): Promise<string | undefined> {
  const { namespace, annotations } = head.metadata;
  const account = annotations?.[headAnnotations.serviceAccount] || defaultAccount;
  if (!account) return undefined;
  if (!/^[a-z\d.-]+$/.test(account)) throw new Error(`${JSON.stringify(account)} is not the name of a service account`);
  if (defaultAccount && account !== defaultAccount) {
    const groups = await client.list(OperatorGroup, { namespace }).catch((error: unknown) => {
      if (error instanceof KindNotServedError) return [];
      throw error;
    });
    if (!groups.some(({ spec }) => spec?.serviceAccountName === account)) {
      throw new UnnamedAccountError(
        `the set asks for the service account ${account}, which no OperatorGroup in ${namespace} names`,
      );
    }
  }
  return `system:serviceaccount:${namespace}:${account}`;
}

/** What a vertex that only reads needs of a client. */
export type Reader = Pick<Client, 'get' | 'list'>;

export class UnnamedAccountError extends Error {}

/** Read live: removing the CRD deletes every head, and that must not take their objects along. */
export async function isSliceCrdGoing(client: Reader): Promise<boolean> {
  return isGoing(await client.get(CustomResourceDefinition, { name: 'resourceslices.eno.azure.io' }));
}

export async function isNamespaceGoing(client: Reader, { metadata }: KubeObject): Promise<boolean> {
  return isGoing(await client.get(Namespace, { name: metadata.namespace! }));
}

const isGoing = (object: KubeObject | undefined): boolean => !object || Boolean(object.metadata.deletionTimestamp);
