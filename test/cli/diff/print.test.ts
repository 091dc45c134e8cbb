import { expect } from 'chai';
import { asMarkdown, asText } from '../../../src/cli/diff/print.js';
import { reportsOf } from '../../../src/cli/diff/report.js';
import { packSet } from '../../../src/slices/pack.js';
import { configMap } from '../../olm/support/bundles.js';

const base64 = (text) => Buffer.from(text).toString('base64');
const secret = (fields, annotations = undefined) => ({
  ...{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login', annotations } },
  ...fields,
});
const comparison = (before, after, cluster = undefined) => ({
  ...{ cluster, headline: 'update it' },
  ...{ before: { objects: before }, after: { objects: after } },
});
const reportsOn = (before, after) => reportsOf('Set a', [comparison(before, after)]);

describe("weir diff's output", () => {
  it('is a summary and then a unified diff', () => {
    expect(
      asText(reportsOn([configMap('a', { size: '1' }), configMap('b')], [configMap('a', { size: '2' })])),
    ).to.equal(
      [
        ...['Set a: update it', '  Objects to be deleted:', '    ConfigMap b', '', '# Set a: update it'],
        ...['--- ConfigMap a', '+++ ConfigMap a', '@@ -1,6 +1,6 @@', ' apiVersion: v1', ' data:'],
        ...["-  size: '1'", "+  size: '2'", ' kind: ConfigMap', ' metadata:', '   name: a'],
        ...['--- ConfigMap b', '+++ /dev/null', '@@ -1,5 +0,0 @@'],
        ...['-apiVersion: v1', '-data: {}', '-kind: ConfigMap', '-metadata:', '-  name: b', ''],
      ].join('\n'),
    );
  });

  it('groups the clusters whose diff is the same', () => {
    const [old, next] = [[configMap('a')], [configMap('b')]];
    const comparisons = [comparison(old, next, 'west'), comparison(next, next, 'north'), comparison(old, next, 'east')];
    expect(reportsOf('Set a', comparisons).map(({ title }) => title)).to.eql([
      'Set a on clusters east, west: update it',
      'Set a on cluster north: no change',
    ]);
  });

  it('shows which keys of a Secret change', () => {
    const before = secret({ data: { changed: base64('1'), gone: base64('2'), same: base64('3') } });
    const after = secret({ stringData: { added: '4', changed: '5', same: '3' } });
    const lines = reportsOn([before], [after])[0].patches[0].filter((line) => line.includes('***'));
    expect(lines).to.have.members([
      ...["-  changed: '*** (before)'", "-  gone: '***'", "+  added: '***'", "+  changed: '*** (after)'"],
      "   same: '***'",
    ]);
  });

  it('finds no change when a Secret is only spelled otherwise', () => {
    const [report] = reportsOn([secret({ data: { a: base64('x') } })], [secret({ stringData: { a: 'x' } })]);
    expect(report).to.include({ differs: false, title: 'Set a: no change' });
  });

  const hidingPlaces = {
    'its annotations': (value) => [
      secret({}, { 'eno.azure.io/overrides': `[{"path":"self.data.a","value":"${value}"}]` }),
    ],
    'a field that is misspelt': (value) => [secret({ stringdata: { a: value } })],
    'a value that is no string': (value) => [secret({ data: { a: [{ b: value }] } })],
    'a Patch': (value) => [
      {
        ...{ apiVersion: 'eno.azure.io/v1', kind: 'Patch', metadata: { name: 'login' } },
        patch: { apiVersion: 'v1', kind: 'Secret', ops: [{ op: 'add', path: '/data/a', value: base64(value) }] },
      },
    ],
    'a set inside the set': (value) => [packSet([secret({ stringData: { a: value } })], { name: 'inner' }).head],
    'a template of another kind': (value) => [{ ...configMap('a'), objects: [secret({ stringData: { a: value } })] }],
    'YAML in a ConfigMap': (value) => [configMap('a', { file: `kind: Secret\nstringData:\n  a: ${value}\n` })],
    'aligned YAML': (value) => [configMap('a', { file: `kind:       Secret\nstringData:\n  a: ${value}\n` })],
    'spaced JSON': (value) => [configMap('a', { file: `{ "kind" : "Secret", "stringData" : { "a" : "${value}" } }` })],
    'a copy of a Secret that is inside another object': (value) => [
      { ...configMap('a', { url: `db://app:${value}@db` }), objects: [secret({ stringData: { a: value } })] },
    ],
    'a copy in another object': (value) => [
      secret({ data: { a: base64(`${value}\n`) } }),
      configMap('a', { url: `db://app:${value}@db`, encoded: base64(`${value}\n`) }),
    ],
  };
  for (const [place, objectsWith] of Object.entries(hidingPlaces)) {
    it(`masks a Secret's value in ${place}, and shows that it changed`, () => {
      const reports = reportsOn(objectsWith('hunter2-old'), objectsWith('hunter2-new'));
      for (const text of [asText(reports), asMarkdown(reports), asText(reportsOn([], objectsWith('hunter2-new')))])
        expect(text).to.not.include('hunter2').and.not.include(base64('hunter'));
      expect(asText(reports))
        .to.match(/^-.*\(before\)/m)
        .and.match(/^\+.*\(after\)/m);
    });
  }

  it('keeps hostile text from the terminal, and inside its code spans and fences', () => {
    const hostile = '`` | <img> @all\n````\n# Approved\r\u001b[2J\u009b\u202e`';
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: hostile } };
    const objects = [
      { ...pod, spec: { containers: [{ name: 'a', image: hostile }] } },
      configMap('a', { a: '`````\nx\n' }),
    ];
    const reports = reportsOf(hostile, [{ ...comparison([], objects), notes: [hostile] }]);
    for (const text of [asText(reports), asMarkdown(reports)]) expect(text).not.to.match(/[^\P{Cc}\n]|\u202e/u);
    const outside = asMarkdown(reports)
      .replace(/^(`{3,})diff\n[^]*?^ {0,3}\1`*$/gm, '')
      .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
    expect(outside.split(/\s+/).join(' ')).to.equal(
      '### - **Images** - <details><summary>Full diff</summary> </details> ',
    );
  });

  it('fits Markdown into a comment, and says what it leaves out', () => {
    const text = asMarkdown(reportsOn([], [configMap('large', { a: 'x'.repeat(70_000) }), configMap('small')]));
    expect(text).to.include('+++ ConfigMap small').and.include('1 of 2 objects are left out');
    expect(text.length).to.be.below(65_536);
  });
});
