import { Client, type KubeconfigOptions } from '../index.js';

/** Gives `work` a client for the cluster that a command's flags select, and closes it afterwards. */
export async function withClient<T>(
  { kubeconfig, context }: KubeconfigOptions,
  work: (client: Client) => Promise<T>,
): Promise<T> {
  const client = new Client({ kubeconfig, context });
  try {
    return await work(client);
  } finally {
    await client.close();
  }
}
