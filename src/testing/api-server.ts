import type { ChildProcess } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { freePort } from './loopback.js';
import { startServer } from './server.js';
import { terminate } from './tether.js';

/** One kube-apiserver on loopback. Its port, certificate and credentials stay the same across restarts. */
export class ApiServer {
  /** A bearer token of the `system:masters` group. */
  readonly token = randomUUID();
  private child?: ChildProcess;

  private constructor(
    private readonly program: string,
    private readonly folder: string,
    private readonly extraArgs: readonly string[],
    readonly port: number,
  ) {}

  static async start(program: string, folder: string, extraArgs: readonly string[]): Promise<ApiServer> {
    const server = new ApiServer(program, folder, extraArgs, await freePort());
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await writeFile(join(folder, 'accounts.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    await writeFile(join(folder, 'tokens.csv'), `${server.token},admin,admin,system:masters\n`);
    await server.start();
    return server;
  }

  /** The certificate that the server made for itself, followed by its issuer's, and its key. */
  get tls(): { cert: string; key: string } {
    const read = (name: string): string => readFileSync(join(this.folder, name), 'utf8');
    return { cert: read('apiserver.crt'), key: read('apiserver.key') };
  }

  async start(): Promise<void> {
    const accountsKey = join(this.folder, 'accounts.key');
    const args = [
      '--bind-address=127.0.0.1',
      '--advertise-address=127.0.0.1',
      `--secure-port=${this.port}`,
      '--endpoint-reconciler-type=none',
      // The server calls a webhook at its Service's address, which must not lead into the user's network.
      '--service-cluster-ip-range=127.77.0.0/16',
      `--cert-dir=${this.folder}`,
      `--token-auth-file=${join(this.folder, 'tokens.csv')}`,
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${accountsKey}`,
      `--service-account-signing-key-file=${accountsKey}`,
      // No controller runs to give each namespace its default account.
      '--disable-admission-plugins=ServiceAccount',
      '--allow-privileged',
      // With etcd older than 3.4.31, this gate makes every watch without a version fail.
      '--feature-gates=WatchList=false',
      ...this.extraArgs,
    ];
    const ready = (): Promise<unknown> =>
      this.request('GET', '/readyz').then(() => this.request('GET', '/api/v1/namespaces/default'));
    this.child ??= await startServer(this.program, args, { log: join(this.folder, 'kube-apiserver.log'), ready });
  }

  async stop(): Promise<void> {
    if (this.child) await terminate(this.child);
    this.child = undefined;
  }

  /** One request as the administrator. */
  async request(method: string, path: string, body?: object): Promise<string> {
    const outgoing = request({
      host: '127.0.0.1',
      port: this.port,
      method,
      path,
      ca: this.tls.cert,
      agent: false,
      headers: {
        authorization: `Bearer ${this.token}`,
        'content-type': 'application/json',
      },
      signal: AbortSignal.timeout(60_000),
    });
    const [response] = (await once(outgoing.end(body && JSON.stringify(body)), 'response')) as [IncomingMessage];
    const answer = await text(response);
    if (response.statusCode! >= 300) throw new Error(`${method} ${path} answered ${response.statusCode}: ${answer}`);
    return answer;
  }
}
