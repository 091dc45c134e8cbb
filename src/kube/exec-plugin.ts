import type { SchedulerLike } from 'rxjs';
import { z } from 'zod';
import { dateOn } from '../graph/time.js';
import { checkKeyPair, type Identity, type Issuer } from './identity.js';
import { checked, type ClusterEntry, type ExecConfig } from './kubeconfig-schema.js';
import { atTerminal, runPlugin } from './plugin-process.js';

const text = z.string().nullish();
const execCredential = z.object({
  status: z.object({
    token: text,
    clientCertificateData: text,
    clientKeyData: text,
    expirationTimestamp: z.iso.datetime({ offset: true }).nullish(),
  }),
});

/** Speaks client-go's ExecCredential protocol. What the plugin gives is kept until it expires or is refused. */
export class ExecPlugin implements Issuer {
  readonly name: string;
  readonly mayPrompt = atTerminal();
  #issued: { identity: Identity; expiresAt: number } | undefined;

  constructor(
    private readonly config: ExecConfig,
    private readonly cluster: ClusterEntry,
    private readonly limits: { scheduler: SchedulerLike; timeout: number },
  ) {
    this.name = `The exec plugin ${config.command}`;
  }

  get expired(): boolean {
    return !this.#issued || dateOn(this.limits.scheduler) >= this.#issued.expiresAt;
  }

  async issue(ca: string | undefined, signal: AbortSignal): Promise<Identity> {
    if (this.expired) this.#issued = this.#read(await this.#run(ca, signal));
    return this.#issued!.identity;
  }

  forget(): void {
    this.#issued = undefined;
  }

  #run(ca: string | undefined, signal: AbortSignal): Promise<string> {
    const { apiVersion, interactiveMode, provideClusterInfo } = this.config;
    const interactive = interactiveMode !== 'Never' && process.stdin.isTTY === true;
    if (interactiveMode === 'Always' && !interactive) {
      throw new Error(`${this.name} has interactiveMode Always, and standard input is not a terminal.`);
    }
    const spec = { interactive, cluster: provideClusterInfo ? clusterInfo(this.cluster, ca) : undefined };
    const info = JSON.stringify({ apiVersion, kind: 'ExecCredential', spec });
    return runPlugin(this.config, { ...this.limits, name: this.name, info, interactive, signal });
  }

  #read(output: string): { identity: Identity; expiresAt: number } {
    let reply: unknown;
    try {
      reply = JSON.parse(output.trim());
    } catch {
      // The parser's message would quote the output.
      throw new Error(`${this.name} printed something other than JSON.`);
    }
    const { status } = checked(execCredential, reply, `${this.name} printed no ExecCredential`);
    const { token, clientCertificateData: cert, clientKeyData: key, expirationTimestamp } = status;
    const identity = {
      cert: cert || undefined,
      key: key || undefined,
      authorization: token ? `Bearer ${token}` : undefined,
    };
    if (cert || key) checkKeyPair(`${this.name} gave a certificate that`, identity);
    else if (!token) throw new Error(`${this.name} gave neither a token nor a certificate.`);
    return { identity, expiresAt: expirationTimestamp ? Date.parse(expirationTimestamp) : Infinity };
  }
}

function clusterInfo({ extensions, ...cluster }: ClusterEntry, ca: string | undefined): object {
  const fields = {
    ...cluster,
    'certificate-authority': undefined,
    'certificate-authority-data': ca && Buffer.from(ca).toString('base64'),
  };
  return {
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value)),
    config: extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension ?? null,
  };
}
