import { CustomResourceDefinition, Namespace, type Client, type KubeObject } from '../../index.js';

/** What a vertex that only reads needs of a client. */
export type Reader = Pick<Client, 'get' | 'list'>;

/** For a vertex that reads as a set's service account. */
export interface ImpersonatingReader extends Reader {
  as(user: string): Reader;
}

/** Read live: removing the CRD deletes every head, and that must not take their objects along. */
export async function isSliceCrdDeleted(client: Reader): Promise<boolean> {
  return isDeleted(await client.get(CustomResourceDefinition, { name: 'resourceslices.eno.azure.io' }));
}

export async function isNamespaceDeleted(client: Reader, { metadata }: KubeObject): Promise<boolean> {
  return isDeleted(await client.get(Namespace, { name: metadata.namespace! }));
}

/** Gone, or terminating. */
const isDeleted = (object: KubeObject | undefined): boolean => !object || Boolean(object.metadata.deletionTimestamp);
