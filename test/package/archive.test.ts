import { expect } from 'chai';
import { join } from 'node:path';
import { buildImage, writeArchive } from '../../scripts/image/build.js';
import { carryOut, readDockerfile } from '../../scripts/image/dockerfile.js';
import { folderOf } from '../olm/catalog/support/fixtures.js';
import { useRegistry } from '../olm/catalog/support/registry.js';
import { fromSource, run, temporaryFolder } from '../support/index.js';
import { shell } from './checkout.js';

describe('npm run image', () => {
  const registry = useRegistry();
  const crane = (args) => shell(`'${registry.programs.crane}' ${args}`, '/');
  const dockerfile = (base) => [
    `FROM ${base} AS build`,
    'WORKDIR /src',
    'COPY main.txt lower.txt',
    '# A comment, in a file with CRLF.',
    'RUN tr a-z A-Z < lower.txt > main.js && ln -s main.js link.js && mkdir empty',
    `FROM ${base}`,
    'WORKDIR /app',
    'COPY --from=build /src .',
    'USER 65532:65532',
    'ENTRYPOINT ["node", "/app/main.js"]',
  ];
  const contextOf = (lines) => folderOf({ Dockerfile: `\uFEFF${lines.join('\r\n')}`, 'main.txt': 'hello' });

  it("adds the Dockerfile's files and settings to its base, in an archive that crane finds valid", async () => {
    const [base, pushed] = [`${registry.host}/node:24`, `${registry.host}/built:1`];
    const baseFiles = folderOf({ 'bin/node': 'a program' });
    await shell('tar -cf base.tar bin', baseFiles);
    await crane(`append --new_layer ${baseFiles}/base.tar --new_tag ${base}`);
    await crane(`mutate ${base} --set-platform linux/amd64 --env PATH=/bin --cmd node --entrypoint start.sh`);

    const archive = join(temporaryFolder(), 'image.tar');
    const image = await buildImage({ context: contextOf(dockerfile(base)), platform: 'linux/amd64' });
    const digest = await writeArchive(image, 'built:1', archive);
    const forArm = buildImage({ context: contextOf(dockerfile(base)), platform: 'linux/arm64' });
    expect(await forArm.catch(String)).to.include('is for linux/amd64, and not for linux/arm64');
    const layout = temporaryFolder();
    await shell(`tar -xf ${archive}`, layout);
    expect(await crane(`push ${layout} ${pushed}`)).to.include(digest);
    expect(await crane(`validate --remote ${pushed}`)).to.match(/^PASS/);
    expect(await crane(`validate --tarball ${archive}`)).to.match(/^PASS/);

    expect(JSON.parse(await crane(`config ${pushed}`)).config).to.eql({
      Env: ['PATH=/bin'],
      Entrypoint: ['node', '/app/main.js'],
      User: '65532:65532',
      WorkingDir: '/app',
    });
    const root = temporaryFolder();
    expect(
      await shell(
        `'${registry.programs.crane}' export ${pushed} - | tar -x && test -d app/empty && cat bin/node app/link.js`,
        root,
      ),
    ).to.equal('a programHELLO');
  });

  it('names an instruction that it cannot carry out, and a step that fails', async () => {
    async function failure(line) {
      const context = contextOf(['FROM scratch', 'WORKDIR /a', line]);
      return carryOut(await readDockerfile(context), context, temporaryFolder());
    }
    const messageFor = (line) => failure(line).catch(String);
    for (const line of [
      'ADD a b',
      'COPY --chown=1 a b',
      'COPY a /etc/',
      'WORKDIR b',
      'RUN ls /no/such',
      'RUN ls \\',
      'CMD ls',
    ])
      expect(await messageFor(line)).to.include(`Cannot carry out "${line}"`);
    expect(await messageFor('COPY --from=nowhere /a b')).to.include('no stage nowhere');
    expect(await messageFor('RUN echo no space >&2; false')).to.include('no space');
  });

  it('refuses a bad name, or a folder without Node, before it builds', async () => {
    const refusal = (...args) => run(process.execPath, [...fromSource('scripts/image/main.ts'), ...args]);
    const shim = folderOf({ 'bin/node': '#!/bin/sh' });
    const flags = ['--tag=Not Valid', '--node=/no/such/folder', `--node=${shim}`];
    const [name, folder, script] = await Promise.all(flags.map((flag) => refusal(flag)));
    expect(script.stderr).to.include('bin/node is a script');
    expect([name.code, name.stderr]).to.eql([1, 'No image was written: "Not Valid" is not an image reference\n']);
    expect([folder.code, folder.stderr.includes('/no/such/folder/bin/node')]).to.eql([1, true]);
  });
});
