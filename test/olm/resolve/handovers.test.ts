import { expect } from 'chai';
import { blockingDependent, dependenciesOf } from '../../../src/olm/resolve/dependencies.js';
import { releaseOf } from '../../../src/olm/resolve/requirements.js';
import { apiOf, bundle, needsApi, needsPackage, subscriptionTo, viewOf } from '../support/bundles.js';

const gives = (api) => ({ type: 'olm.gvk', value: apiOf(api) });

/** `versions` has each package's properties at 1.0.0 and at 2.0.0. All but `absent` are installed at the first. */
async function namespaceOf(versions, absent = []) {
  const source = await viewOf(
    Object.entries(versions).flatMap(([pkg, all]) =>
      all.map((properties, at) => bundle(pkg, `${at + 1}.0.0`, { properties, replaces: at ? `${at}.0.0` : undefined })),
    ),
  );
  const offer = (pkg, at) => ({
    source,
    channel: 'stable',
    record: source.catalog.packages.get(pkg).bundles.get(`${pkg}.v${at}.0.0`),
  });
  const release = (pkg, at) => releaseOf(offer(pkg, at).record);
  return (self, standingBy = []) => {
    const others = Object.keys(versions)
      .filter((pkg) => pkg !== self && !absent.includes(pkg))
      .map((pkg) => ({
        ...{ subscription: subscriptionTo(pkg), installed: release(pkg, 1), applied: true },
        standingBy: standingBy.includes(pkg) ? release(pkg, 2) : undefined,
      }));
    const offering = (name) =>
      others.filter(({ installed, standingBy }) =>
        [installed.package, ...installed.provides, ...(standingBy?.provides ?? [])].includes(name),
      );
    const around = { catalogs: [source], offering, requiring: () => others };
    const { awaited, handovers } = dependenciesOf(offer(self, 2), around, release(self, 1));
    return { awaited, handovers, blocker: blockingDependent(release(self, 1), offer(self, 2), around)?.name };
  };
}

describe('An API that moves to another operator', () => {
  const free = { awaited: [], handovers: [], blocker: undefined };

  it('is given up once its heir stands by, and taken after that', async () => {
    const hopOf = await namespaceOf({ a: [[gives('x')], [needsApi('x')]], b: [[], [gives('x')]] });
    expect(hopOf('b')).to.deep.equal({ ...free, handovers: ['a.v1.0.0'] });
    expect(hopOf('a')).to.deep.equal({ ...free, awaited: ['b'] });
    expect(hopOf('a', ['b'])).to.deep.equal(free);
  });

  it('is kept for a dependent until then', async () => {
    const hopOf = await namespaceOf({
      a: [[gives('x')], []],
      b: [[], [gives('x'), needsPackage('a', '>=2.0.0')]],
      c: [[needsApi('x')]],
    });
    expect(hopOf('b')).to.deep.equal({ ...free, handovers: ['a.v1.0.0'] });
    expect(hopOf('a').blocker).to.equal('c.v1.0.0');
    expect(hopOf('a', ['b'])).to.deep.equal(free);
  });

  it('may go to a new dependency, though a third operator needs it', async () => {
    const hopOf = await namespaceOf({ a: [[gives('x')], [needsApi('x')]], b: [[gives('x')]], c: [[needsApi('x')]] }, [
      'b',
    ]);
    expect(hopOf('a')).to.deep.equal({ ...free, awaited: ['b'] });
  });

  it('may be swapped', async () => {
    const hopOf = await namespaceOf({ a: [[gives('x')], [gives('y')]], b: [[gives('y')], [gives('x')]] });
    expect(hopOf('a').handovers).to.deep.equal(['b.v1.0.0']);
    expect(hopOf('a', ['b'])).to.deep.equal(free);
  });

  it('is refused while its operator has no version that gives it up', async () => {
    const hopOf = await namespaceOf({ a: [[gives('x')], [gives('x')]], b: [[], [gives('x')]] });
    expect(() => hopOf('b')).to.throw('as a.v1.0.0 in this namespace does already');
  });
});
