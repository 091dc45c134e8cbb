import { expect } from 'chai';
import { Subject } from 'rxjs';
import { paceLargeFleets } from '../../../src/controllers/subscriptions/pace-large-fleets.js';
import { VirtualTime } from '../../../src/testing/index.js';

describe('pacing large fleets', () => {
  it("passes a small operator's key at once, and a large one's once for each wait", async () => {
    const [time, keys, passed] = [new VirtualTime(), new Subject<string>(), []];
    const sets = { small: 20, large: 1000 };
    keys.pipe(paceLargeFleets((key) => sets[key], time)).subscribe((key) => passed.push(key));

    for (const key of ['large', 'small', 'large', 'small']) keys.next(key);
    await time.advance(4999);
    keys.next('large');
    expect(passed.splice(0)).to.deep.equal(['small', 'small']);
    await time.advance(1);
    expect([passed.splice(0), time.timers]).to.deep.equal([['large'], 0]);

    keys.next('large');
    await time.advance(5000);
    expect(passed).to.deep.equal(['large']);
  });
});
