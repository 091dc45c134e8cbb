import { expect } from 'chai';
import { printYaml, readDocuments } from '../../../src/formats/documents.js';
import { bulky, configMap, times } from '../../slices/objects.js';
import { describeUnderBothCrds, runWeir } from '../../support/index.js';
import { useSlices } from './harness.js';

const scalars =
  'y No on ~ null 0644 0o17 08 0x1F 0b11 1_000 +1 .5 1. 1e3 1e4567 1.2.3 12:30 2024-01-02 2024-01-02T03:04:05Z = 0_8 -0x_1 1__0 _1'.split(
    ' ',
  );

describeUnderBothCrds('weir slice with kubectl', (cluster, crds) => {
  const t = useSlices(cluster);
  const sliced = async (objects) =>
    (await runWeir(['slice', '-', '--name', 'app'], { stdin: printYaml(objects) })).stdout;
  const apply = (yaml) => cluster.kubectl(['apply', '--server-side', '--namespace', t.namespace, '-f', '-'], yaml);

  it('takes over from a later or an earlier input, in whatever order its slices are applied', async () => {
    const text = configMap('text', { a: 'yes', b: '\u0085é\u2028 "x" \t\r\n', c: "it's 😀" });
    const [large, small] = [[text, ...times(4, (n) => bulky(`b${n}`))], [configMap('other')]];
    const [first, second] = await Promise.all([large, small].map(sliced));
    const reversed = first
      .split(/^---\n/m)
      .reverse()
      .join('---\n');
    for (const [yaml, objects] of [
      [reversed, large],
      [second, small],
      [first, large],
    ]) {
      await apply(yaml);
      await t.ready('app');
      expect(await t.names('ConfigMap')).to.have.members(objects.map(({ metadata }) => metadata.name));
    }
    expect((await t.get(text)).data).to.eql(text.data);
  });

  if (crds === 'weir') {
    it('agrees with kubectl on what YAML means', async () => {
      const asKubectlReads = async (yaml) =>
        JSON.parse(await cluster.kubectl(['label', '--local', '-f', '-', '-o', 'json', 'a=b'], yaml)).data;
      const typed = `${printYaml([configMap('a', null)]).replace(/^data.*\n/m, '')}data:\n${scalars.map((text) => `  - ${text}\n`).join('')}`;
      expect(readDocuments(typed, 'typed')[0].value.data).to.eql(await asKubectlReads(typed));
      expect(await asKubectlReads(printYaml([configMap('a', scalars)]))).to.eql(scalars);
    });
  }
});
