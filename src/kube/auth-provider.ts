import type { OutgoingHttpHeaders } from 'node:http';
import { messageOf } from '../types/errors.js';
import type { KubeConfig } from './client-node.js';
import type { Identity, Issuer } from './identity.js';

/** A kubeconfig's `auth-provider`, which exec plugins have replaced. client-node knows `oidc`, `gcp` and `azure`. */
export class AuthProvider implements Issuer {
  readonly name = 'The auth-provider';
  #config: KubeConfig | undefined;

  constructor(private readonly authProvider: object) {}

  async issue(): Promise<Identity> {
    const options: { headers?: OutgoingHttpHeaders } = {};
    await (this.#config ??= await this.#configure()).applyToHTTPSOptions(options).catch((cause: unknown) => {
      throw new Error(`${this.name} gave no token, and an exec plugin should replace it: ${messageOf(cause)}`, {
        cause,
      });
    });
    return { authorization: options.headers?.Authorization as string | undefined };
  }

  forget(): void {
    this.#config = undefined;
  }

  async #configure(): Promise<KubeConfig> {
    const config = new (await import('./client-node.js')).KubeConfig();
    const users = [{ name: 'chosen', authProvider: structuredClone(this.authProvider) }];
    const contexts = [{ name: 'chosen', user: 'chosen', cluster: '' }];
    config.loadFromOptions({ clusters: [], users, contexts, currentContext: 'chosen' });
    return config;
  }
}
