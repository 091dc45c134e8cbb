import { expect } from 'chai';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { listenOnLoopback } from '../../src/testing/loopback.js';
import { controllerManagerProgram, controlPlanePrograms, ensurePrograms } from '../../src/testing/programs.js';
import { eventually, fromSource, start, temporaryFolder } from '../support/index.js';

function writeScript(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
}

/** A folder of the control plane's programs, each of which prints where it came from. */
function programsFrom(origin, folder = temporaryFolder()) {
  for (const program of controlPlanePrograms.programs) writeScript(join(folder, program), `echo ${origin}`);
  return folder;
}

const originOf = (program) => execFileSync(program, { encoding: 'utf8' }).trim();

describe('ensurePrograms', () => {
  const name = `envtest-v1.34.1-${process.platform}-${process.arch.replace('x64', 'amd64')}.tar.gz`;
  let server, url, archive, hash, downloads, sendArchive, env, progress;

  before(async () => {
    const folder = temporaryFolder();
    programsFrom('archive', join(folder, 'controller-tools/envtest'));
    archive = execFileSync('tar', ['-czf', '-', '-C', folder, 'controller-tools']);
    server = createServer((request, response) => {
      const index = `releases:\n  v1.34.0: {}\n  v1.35.0: {}\n  v1.34.1:\n    ${name}:\n      hash: "${hash}"\n      selfLink: ${url}/archive\n`;
      if (request.url === '/index.yaml') return response.end(index);
      if (request.url !== '/archive') return response.writeHead(404).end();
      downloads++;
      sendArchive(response);
    });
    url = `http://127.0.0.1:${await listenOnLoopback(server)}`;
  });

  after(() => server.close().closeAllConnections());

  beforeEach(() => {
    hash = createHash('sha512').update(archive).digest('hex');
    downloads = 0;
    sendArchive = (response) => response.end(archive);
    progress = [];
    env = { PATH: temporaryFolder(), XDG_CACHE_HOME: temporaryFolder(), WEIR_ENVTEST_INDEX: `${url}/index.yaml` };
  });

  const ensure = () => ensurePrograms(controlPlanePrograms, { env, onProgress: (line) => progress.push(line) });
  const failure = () => ensure().then(() => 'no failure', String);
  const cached = () => readdirSync(join(env.XDG_CACHE_HOME, 'weir'));

  it('prefers KUBEBUILDER_ASSETS to PATH, and installs nothing when both are there', async () => {
    programsFrom('path', env.PATH);
    expect(originOf((await ensure()).etcd)).to.equal('path');
    env.KUBEBUILDER_ASSETS = programsFrom('assets');
    expect(originOf((await ensure()).etcd)).to.equal('assets');
    expect(progress).to.deep.equal([]);
  });

  it('does not mix a lone kubectl on PATH with the programs that it installs', async () => {
    writeScript(join(env.PATH, 'kubectl'), 'echo path');
    expect(Object.values(await ensure()).map(originOf)).to.deep.equal(['archive', 'archive', 'archive']);
  });

  for (const conda of ['micromamba', 'conda']) {
    it(`installs from conda-forge alone with ${conda}`, async () => {
      const [programs, log] = [programsFrom(conda), join(temporaryFolder(), 'args')];
      writeScript(join(env.PATH, conda), `echo "$@" > ${log}; /bin/mkdir "$5"; /bin/cp -R ${programs} "$5/bin"`);
      expect(originOf((await ensure()).kubectl)).to.equal(conda);
      expect(execFileSync('cat', [log], { encoding: 'utf8' })).to.include(
        '--override-channels --channel conda-forge kubernetes-server=1.34 kubernetes-client=1.34 etcd',
      );
      expect(downloads).to.equal(0);
    });
  }

  it('downloads the envtest archive when conda fails, says so, and does it once', async () => {
    writeScript(join(env.PATH, 'micromamba'), 'exit 1');
    expect(originOf((await ensure())['kube-apiserver'])).to.equal('archive');
    await ensure();
    expect(downloads).to.equal(1);
    expect(progress.join('\n')).to.match(/with micromamba[^]*did not work[^]*with a download[^]*Installed/);
  });

  it('refuses an archive with the wrong checksum, and keeps none of it', async () => {
    hash = 'ab'.repeat(64);
    expect(await failure()).to.include('does not have the SHA-512 checksum');
    expect(cached()).to.deep.equal([]);
  });

  it('says what to install, and why each way failed', async () => {
    writeScript(join(env.PATH, 'conda'), 'echo no such channel >&2; exit 1');
    env.WEIR_ENVTEST_INDEX = `${url}/gone`;
    expect(await failure())
      .to.include('Cannot find or install etcd, kube-apiserver, kubectl. Install micromamba')
      .and.include('KUBEBUILDER_ASSETS')
      .and.include('With conda: no such channel')
      .and.include(`${url}/gone answered 404`);
  });

  it('keeps one copy when two installs run at once', async () => {
    const held = [];
    sendArchive = (response) => held.push(response) === 2 && held.forEach((each) => each.end(archive));
    const [first, second] = await Promise.all([ensure(), ensure()]);
    expect(first).to.deep.equal(second);
    expect(originOf(first.etcd)).to.equal('archive');
    expect(cached(), 'the link and its folder').to.have.length(2);
  });

  it('leaves nothing behind when it is killed halfway, and works the next time', async () => {
    sendArchive = (response) => response.write(archive.subarray(0, 50));
    const variables = { ...env, KUBEBUILDER_ASSETS: undefined, PATH: `${env.PATH}:${toolsOnly()}` };
    const installer = start(process.execPath, fromSource('test/testing/fixtures/plane-owner.ts'), { env: variables });
    await eventually(() => downloads === 1);
    await installer.stop('SIGKILL');
    await eventually(() => expect(cached()).to.deep.equal([]));

    sendArchive = (response) => response.end(archive);
    expect(originOf((await ensure()).etcd)).to.equal('archive');
  });

  it("takes kube-controller-manager from the control plane's install when that holds it", async () => {
    const { etcd } = await ensure();
    writeScript(join(dirname(etcd), 'kube-controller-manager'), 'echo beside etcd');
    const found = await ensurePrograms(controllerManagerProgram, { env });
    expect(originOf(found['kube-controller-manager'])).to.equal('beside etcd');
  });

  it('says how to get kube-controller-manager when the envtest archive is all there is', async () => {
    const { etcd } = await ensure();
    expect(await ensurePrograms(controllerManagerProgram, { env }).catch(String)).to.match(
      /Cannot find or install kube-controller-manager\. Install micromamba.*the envtest archive does not hold it/,
    );
    expect(originOf(etcd)).to.equal('archive');
  });

  it('installs again over a cache that has lost a program', async () => {
    const { etcd } = await ensure();
    rmSync(realpathSync(etcd));
    await ensure();
    expect(existsSync(etcd)).to.equal(true);
  });
});

/** A folder with the few system tools that an install needs, so that no installed program or conda is found. */
function toolsOnly() {
  const folder = temporaryFolder();
  for (const tool of ['rm', 'sleep']) writeScript(join(folder, tool), `exec /bin/${tool} "$@"`);
  return folder;
}
