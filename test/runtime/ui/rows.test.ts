import { expect } from 'chai';
import { branchOf, findObject, fleetOf, listObjects, merged } from '../../../src/runtime/ui/rows.js';
import { causeOf } from '../../../src/types/health.js';

const node = (kind, name, health = 'Ready', more = {}) => ({
  kind,
  name,
  namespace: 'ns',
  health,
  state: health,
  messages: [],
  children: [],
  ...more,
});
const web = node('Deployment', 'web', 'Failed', { messages: ['It is invalid.'] });
const catalog = node('CatalogSource', 'main');
const set = (cluster, version, children = []) =>
  node('ResourceSlice', `set-${cluster}`, children.length > 0 ? 'Failed' : 'Ready', {
    cluster,
    version,
    children,
    messages: children.length > 0 ? ['1 error:'] : [],
  });
const app = node('Subscription', 'app', 'Failed', {
  children: [catalog, set('a', '1.9.0'), set('b', '1.10.0', [web]), set('c', '1.10.0', [web])],
});
const ids = (choice, top = [catalog, app]) => listObjects(top, choice).rows.map(({ id }) => id);

describe("the page's rows", () => {
  it('are the top objects, worst first, until a search or a kind asks for more', () => {
    expect(ids({})).to.eql(['Subscription/ns/app', 'CatalogSource/ns/main']);
    expect(ids({ health: 'Ready' })).to.eql(['CatalogSource/ns/main']);
    expect(ids({ kind: 'Deployment' })).to.eql(['Deployment/ns/web@b', 'Deployment/ns/web@c']);
    expect(ids({ search: 'MAIN' })).to.eql(['CatalogSource/ns/main']);
    expect(ids({ search: ' 1.10  set-c ' })).to.eql(['ResourceSlice/ns/set-c']);
  });

  it('show an object that two sets list once, as the worse has it, and find it by the words of the page', () => {
    const sets = [
      node('Set', 'a', 'Ready', { children: [node('Deployment', 'web')] }),
      node('Set', 'b', 'Failed', { children: [web] }),
    ];
    expect(listObjects(sets, { search: 'web' }).rows.map(({ health }) => health)).to.eql(['Failed']);
    expect(findObject(sets, ({ object }) => object.name === 'web').parent.object.name).to.equal('b');
    expect(ids({ search: 'failing set' }, sets)).to.eql(['Set/ns/b']);
  });

  it('merge what two sources say of one object, unless one knows nothing', () => {
    const [ready, mute] = [node('A', 'a', 'Ready', { children: [catalog] }), node('A', 'a', 'Unknown')];
    expect(merged([[ready], [mute]])).to.eql([ready]);
    expect(merged([[ready], [node('A', 'a', 'Failed', { messages: ['No.'] })]])).to.eql([
      { ...ready, health: 'Failed', state: 'Failed', messages: ['No.'] },
    ]);
  });

  it('are limited, whatever is asked for, and say how many there are', () => {
    const many = Array.from({ length: 10_000 }, (_, index) => node('Widget', `w${index}`, 'Failed'));
    const sizes = [undefined, 'x', '-1', '250', '1e9'].map((limit) => listObjects(many, { limit }).rows.length);
    expect([sizes, listObjects(many, {}).total]).to.eql([[100, 100, 100, 250, 2000], 10_000]);
    const { children } = branchOf(
      { object: node('A', 'a', 'Failed', { children: [node('B', 'b', 'Failed', { children: many })] }) },
      100,
    );
    expect([children.rows[0].children.rows.length, children.rows[0].children.total]).to.eql([10, 10_000]);
  });

  it('take their cause from the child that holds them back', () => {
    expect(causeOf(app)).to.equal('ResourceSlice set-b on b: Deployment web: It is invalid.');
    expect(causeOf(node('A', 'a', 'Failed', { messages: ['2 errors:', 'One.', 'Two.'] }))).to.equal('2 errors: One.');
    expect(causeOf(node('A', 'a', 'Ready', { messages: ['An upgrade waits.'] }))).to.equal(undefined);
  });

  it("count a rollout's clusters by version, the newest first", () => {
    expect(fleetOf([catalog, app], [], { view: 'fleet' }).rollouts.rows.map(({ versions }) => versions)).to.eql([
      [
        { version: '1.10.0', clusters: 2, ready: 0 },
        { version: '1.9.0', clusters: 1, ready: 1 },
      ],
    ]);
  });
});
