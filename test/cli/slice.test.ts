import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { printYaml, readDocuments } from '../../src/formats/documents.js';
import { listedIn } from '../../src/slices/set.js';
import { bulky, configMap, eno, times } from '../slices/objects.js';
import { runWeir, temporaryFolder } from '../support/index.js';

const slice = (args, stdin = '') => runWeir(['slice', '--name', 'app', ...args], { stdin });
const slicesIn = ({ stdout }) => readDocuments(stdout, 'output').map(({ value }) => value);
const namesIn = (result) =>
  slicesIn(result)
    .flatMap(listedIn)
    .map(({ object }) => object.metadata.name);

describe('weir slice', () => {
  it('reads folders, lists and standard input, and passes over other files', async () => {
    const folder = await temporaryFolder();
    const files = {
      'a.yaml': `\uFEFF${printYaml([configMap('a'), configMap('b')]).replaceAll('\n', '\r\n')}---\r\n`,
      'deep/c.JSON': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [configMap('c'), configMap('a')] }),
      'deep/d.yml': printYaml([{ apiVersion: 'v1', kind: 'ConfigMapList', items: [{ metadata: { name: 'd' } }] }]),
      'README.md': 'Not a manifest',
      '.git/x.yaml': 'nor: this',
    };
    for (const [name, text] of Object.entries(files)) {
      await mkdir(dirname(join(folder, name)), { recursive: true });
      await writeFile(join(folder, name), text);
    }
    expect(namesIn(await slice([folder, '-'], printYaml([configMap('e')])))).to.eql(['a', 'b', 'c', 'd', 'e']);
  });

  it('prints the head and then its parts, the same for YAML and JSON', async () => {
    const objects = times(4, (n) => bulky(`b${n}`));
    const args = ['-', '--namespace', 'shop', '--cluster', 'east', '-l', 'team=a'];
    const result = await slice(args, printYaml(objects));
    const [head, part, ...rest] = slicesIn(result);
    expect([rest, part.metadata.labels]).to.eql([[], { team: 'a' }]);
    expect(head.metadata).to.eql({
      name: 'app',
      namespace: 'shop',
      labels: { team: 'a' },
      annotations: { 'weir.dev/cluster': 'east', 'weir.dev/parts': part.metadata.name },
    });
    expect((await slice(args, objects.map((each) => JSON.stringify(each)).join('\n'))).stdout).to.equal(result.stdout);
  });

  it('refuses empty input, which would prune everything', async () => {
    const refused = await slice(['-'], '# nothing\n');
    expect(refused).to.include({ code: 1, stdout: '' });
    expect(refused.stderr).to.contain('--allow-empty');
    expect(slicesIn(await slice(['-', '--allow-empty']))[0].spec).to.eql({ resources: [] });
  });

  it('names the document that it refuses, and prints nothing', async () => {
    const refused = await slice(['-'], printYaml([configMap('a'), configMap('b', {}, eno({ readiness: 'self.' }))]));
    expect(refused).to.include({ code: 1, stdout: '' });
    expect(refused.stderr).to.contain('standard input, document 2: annotation eno.azure.io/readiness is not valid CEL');
  });

  it('shows how to wait for a set and how to delete it', async () => {
    const { stdout } = await slice(['--help']);
    expect(stdout)
      .to.contain('kubectl wait --for=condition=Ready')
      .and.contain('kubectl delete resourceslices.eno.azure.io/app');
  });
});
