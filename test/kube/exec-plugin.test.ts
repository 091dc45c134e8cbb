import { expect } from 'chai';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { once } from 'node:events';
import { LeaderElection } from '../../src/kube/lease.js';
import { VirtualTime } from '../../src/testing/index.js';
import { eventually, useCluster } from '../support/index.js';
import { failure, useKubeconfigs, whoAmI } from './kubeconfigs.js';

const apiVersion = 'client.authentication.k8s.io/v1';

describe('exec plugins', () => {
  const cluster = useCluster();
  const { pathOf, save, clientFor, whoIsKubectl } = useKubeconfigs(cluster);
  const terminal = [process.stdin.isTTY, process.stderr.isTTY];
  let time;
  beforeEach(() => {
    process.stdin.isTTY = process.stderr.isTTY = false;
    time = new VirtualTime();
  });
  afterEach(() => ([process.stdin.isTTY, process.stderr.isTTY] = terminal));

  /** A shell script that records each run's request. `$RUN` counts from 1, and `give` prints a status. */
  const plugin = async (script, config = {}, settings = {}) => {
    const preamble = `#!/bin/sh
      printf '%s\\n' "$KUBERNETES_EXEC_INFO" >> "$RUNS"
      RUN=$(( $(grep -c . "$RUNS") ))
      give() { echo '{"apiVersion":"${apiVersion}","kind":"ExecCredential","status":{'"$1"'}}'; }
      TOKEN='"token":"'$1'"'`;
    await save('plugin', `${preamble}\n${script}\n`);
    const env = [{ name: 'RUNS', value: await save('runs', '') }];
    const exec = { apiVersion, command: './plugin', args: [cluster.plane.token], env, interactiveMode: 'IfAvailable' };
    return clientFor({ exec: { ...exec, ...config } }, settings, { scheduler: time });
  };
  const runs = async () =>
    ((await readFile(pathOf('runs'), 'utf8')).match(/.+/g) ?? []).map((line) => JSON.parse(line));
  const name = () => `The exec plugin ${pathOf('plugin')}`;

  it('runs one for all requests, and again when the server refuses what it gave', async () => {
    const client = await plugin(`if [ $RUN = 1 ]; then give '"token":"revoked"'; else give $TOKEN; fi`);
    for (const user of await Promise.all([1, 2, 3, 4].map(() => whoAmI(client))))
      expect(user.username).to.equal('admin');
    await time.advance(3_600_000);
    await whoAmI(client);
    expect(await runs()).to.have.length(2);
  });

  it('takes an answer in another version of the protocol, since all have the same fields', async () => {
    const client = await plugin('give $TOKEN', { apiVersion: `${apiVersion}alpha1` });
    expect((await whoAmI(client)).username).to.equal('admin');
  });

  it('runs it again at the moment of expiry', async () => {
    const client = await plugin(`give $TOKEN',"expirationTimestamp":"1970-01-01T01:00:'$RUN'0+01:00"'`);
    const counts = [];
    for (const step of [0, 9_999, 1, 9_999]) {
      await time.advance(step);
      await whoAmI(client);
      counts.push((await runs()).length);
    }
    expect(counts).to.eql([1, 1, 2, 2]);
  });

  for (const provideClusterInfo of [false, true]) {
    it(`asks what kubectl asks, with provideClusterInfo: ${provideClusterInfo}`, async () => {
      const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
      for (const settings of [{}, { extensions, 'tls-server-name': 'kubernetes', 'disable-compression': true }]) {
        expect(await whoAmI(await plugin('give $TOKEN', { provideClusterInfo }, settings))).to.eql(
          await whoIsKubectl(),
        );
        const [ours, kubectls] = await runs();
        expect(ours).to.eql(kubectls);
        expect(ours.spec.cluster?.server).to.equal(provideClusterInfo ? cluster.plane.url : undefined);
      }
    });
  }

  it('does not run one for a user who has a token', async () => {
    const exec = { apiVersion, command: './absent', interactiveMode: 'Never' };
    expect(await whoAmI(await clientFor({ token: cluster.plane.token, exec }))).to.eql(await whoIsKubectl());
  });

  it('gives the installHint of one that is missing, without control characters', async () => {
    const client = await plugin('', { command: 'weir-absent-plugin', installHint: 'Run:\n\u001bcbrew install it\n' });
    expect(await failure(whoAmI(client))).to.equal(
      'The exec plugin weir-absent-plugin is not installed.\nRun:\ncbrew install it',
    );
  });

  const faults = {
    'echo hunter2': 'printed something other than JSON',
    'echo {}': 'printed no ExecCredential: status',
    give: 'gave neither a token nor a certificate',
    [`give '"clientKeyData":"hunter2"'`]: 'gave a certificate that is incomplete',
    [`give '"clientCertificateData":"a","clientKeyData":"hunter2"'`]: 'gave a certificate that is not usable',
    [`give $TOKEN',"expirationTimestamp":"hunter2"'`]: 'printed no ExecCredential: status.expirationTimestamp',
    'exec yes hunter2 2>/dev/null': 'printed more than 1 MiB',
    'kill $$': 'ended with SIGTERM',
  };
  for (const [script, fault] of Object.entries(faults)) {
    it(`says that it ${fault}`, async () => {
      expect(await failure(whoAmI(await plugin(script))))
        .to.include(`${name()} ${fault}`)
        .and.not.include('hunter2');
    });
  }

  it('follows interactiveMode', async () => {
    const told = async (interactiveMode) => {
      await whoAmI(await plugin('give $TOKEN', { interactiveMode }));
      return (await runs())[0].spec.interactive;
    };
    expect(await failure(told('Always'))).to.include('standard input is not a terminal');
    expect(await told('IfAvailable')).to.equal(false);
    process.stdin.isTTY = true;
    expect([await told('Always'), await told('IfAvailable'), await told('Never')]).to.eql([true, true, false]);
  });

  describe('that are slow', () => {
    let server, child, wait;
    // The plugin's child lives for as long as its connection to this server.
    beforeEach(async () => {
      await once((server = createServer()).listen(0, '127.0.0.1'), 'listening');
      child = once(server, 'connection').then(([socket]) => socket.on('error', () => {}).resume());
      wait = `[ $RUN = 1 ] && '${process.execPath}' -e 'net.connect(${server.address().port}, "127.0.0.1").resume()'; give $TOKEN`;
    });
    afterEach(() => server.close());
    const ends = (socket) => eventually(() => socket.closed);

    it('blames the plugin, stops it with its children, and runs it anew', async () => {
      const client = await plugin(wait);
      const first = failure(whoAmI(client));
      const socket = await child;
      await time.advance(30_000);
      expect(await first).to.equal(`${name()} did not answer within 30000 ms.`);
      await ends(socket);
      expect((await whoAmI(client)).username).to.equal('admin');
    });

    it('starts no second one when an impatient request is tried again', async () => {
      const client = await plugin(wait);
      for (let n = 0; n < 3; n++) {
        const attempt = failure(whoAmI(client, { timeout: 1000 }));
        await child;
        await time.advance(1000);
        expect(await attempt).to.equal(`${name()} did not answer within 1000 ms.`);
      }
      (await child).end();
      expect((await whoAmI(client)).username).to.equal('admin');
      expect(await runs()).to.have.length(1);
    });

    it('is blamed by a leader election too, and does not hold up its end', async () => {
      const election = new LeaderElection(await plugin(wait), { name: 'a' }, undefined, time);
      const stop = new AbortController();
      const campaign = election.acquire(stop.signal);
      await child;
      await time.advance(5000);
      expect(election.problem).to.equal(`${name()} did not answer within 5000 ms.`);
      stop.abort();
      await campaign;
      await election.release();
    });

    it('stops it when the client closes', async () => {
      const client = await plugin(wait);
      const request = failure(whoAmI(client));
      const socket = await child;
      await client.close();
      expect(await request).to.include('was stopped');
      await ends(socket);
    });

    it('gives a person at a terminal as long as they need', async () => {
      process.stdin.isTTY = true;
      const request = whoAmI(await plugin(wait));
      const socket = await child;
      await time.advance(3_600_000);
      socket.end();
      expect((await request).username).to.equal('admin');
    });
  });
});
