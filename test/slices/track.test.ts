import { expect } from 'chai';
import fc from 'fast-check';
import { packSet } from '../../src/slices/pack.js';
import { planSet } from '../../src/slices/plan.js';
import { readSet } from '../../src/slices/set.js';
import { Track } from '../../src/slices/track.js';
import { configMap } from './objects.js';

function entryFor(manifest) {
  const { head } = packSet([manifest], { name: 'app', namespace: 'shop' });
  return [
    ...planSet(
      readSet(head, () => undefined),
      { namespaced: () => true },
    ).entries.values(),
  ][0];
}

describe('Track', () => {
  const live = configMap('a');
  let now;
  const fresh = () => ((now = 0), Track.of(entryFor(live), undefined, false, () => now));

  /** Finds drift now, and repairs it as soon as that is allowed. Returns the wait. */
  function repair(track) {
    const found = now;
    track.look(live);
    if (!track.mayRepair(live, [{ path: '.data.a' }])) {
      now = track.dueAt;
      expect(track.mayRepair(live, [])).to.equal(true);
    }
    track.holds(live);
    return now - found;
  }

  it('repairs at once five times, then doubles the wait up to a minute, and is ready after 10 s of peace', () => {
    const track = fresh();
    const waits = Array.from({ length: 13 }, () => repair(track) / 1000);
    expect(waits).to.eql([0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60]);
    expect(track.error).to.equal('something else keeps changing .data.a, so repairs are being slowed down');
    now += 10_000;
    track.holds(live);
    expect([track.error, track.status.reconciled, repair(track)]).to.eql([undefined, true, 0]);
  });

  it('keeps the error of a fight for as long as the fight goes on, and sees none in rare edits', () => {
    const gaps = (min, max) => fc.array(fc.integer({ min, max }), { minLength: 6, maxLength: 30 });
    const errors = (pauses) => {
      const track = fresh();
      return pauses.map((pause) => ((now += pause), repair(track), track.error !== undefined));
    };
    fc.assert(
      fc.property(gaps(0, 9999), (pauses) => errors(pauses).every((failed, index) => failed === index >= 5)),
      { seed: 1 },
    );
    fc.assert(
      fc.property(gaps(10_000, 60_000), (pauses) => !errors(pauses).includes(true)),
      { seed: 1 },
    );
  });

  it('backs off, but not from a new revision or an object that has been made again', () => {
    const track = fresh();
    const waits = Array.from({ length: 9 }, () => {
      now = track.dueAt;
      track.look(undefined);
      track.setBack('no');
      return track.dueAt - now;
    });
    expect(waits).to.eql([250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
    expect(track.backingOff()).to.equal(true);
    track.look({ metadata: { uid: 'new' } });
    expect(track.backingOff()).to.equal(false);
    track.setBack('no');
    expect(Track.of(entryFor(live), track, false, () => now).backingOff()).to.equal(false);
  });

  it('carries an error over to a changed manifest, and its readiness only to the same one', () => {
    const track = fresh();
    track.holds(live);
    const changed = () => Track.of(entryFor(configMap('a', { a: '2' })), track, false, () => now);
    expect(Track.of(entryFor(live), track, false, () => now).status).to.eql({
      reconciled: true,
      ready: '1970-01-01T00:00:00Z',
    });
    expect(changed().status).to.eql({});
    track.fails('no');
    expect(changed().error).to.equal('no');
  });
});
