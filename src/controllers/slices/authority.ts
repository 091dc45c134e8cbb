import { KindNotServedError, type KubeObject } from '../../index.js';
import { headAnnotations } from '../../slices/names.js';
import { serviceAccountUser } from '../../types/names.js';
import { OperatorGroup } from '../../types/olm/index.js';
import type { Reader } from './reader.js';

/**
 * The user to impersonate for a set, or undefined to act as Weir. Where there is a default account, whoever writes a
 * slice must not be able to pick a stronger one, so another is allowed only if an OperatorGroup names it.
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
  return serviceAccountUser(namespace, account);
}

/** The set asks for a service account that no OperatorGroup names. */
export class UnnamedAccountError extends Error {}
