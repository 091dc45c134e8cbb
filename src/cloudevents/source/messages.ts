import type { Metadata } from '../codec.js';

export interface ResourceAddress {
  cluster: string;
  id: string;
}

export interface Change extends ResourceAddress {
  /** Sends it even if the agent holds this version: for a change of its metadata, say. */
  again?: boolean | undefined;
}

export interface ReceivedStatus<Status> extends ResourceAddress {
  /** The version that the agent holds, which may not be the store's. */
  version: number;
  status: Status;
  /** For the record's `statusHash`, once the status has been processed. */
  hash: string;
  deleted: boolean;
  metadata: Metadata;
}

export interface Contact {
  cluster: string;
  silent: boolean;
}
