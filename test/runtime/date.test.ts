import { expect } from 'chai';
import { mock } from 'node:test';
import { Manager } from '../../src/index.js';
import { VirtualTime } from '../../src/testing/index.js';

describe('manager.date', () => {
  afterEach(() => mock.restoreAll());

  it('follows a step of the system clock, which the scheduler ignores', () => {
    const manager = new Manager();
    const year = 365 * 86_400_000;
    // One mock, since to restore two of one method leaves the first in place.
    const clock = mock.method(Date, 'now');
    for (const date of [Date.now() + year, Date.now() - year]) {
      const before = manager.scheduler.now();
      clock.mock.mockImplementation(() => date);
      expect(manager.date()).to.equal(date);
      expect(manager.scheduler.now()).to.be.within(before, before + year / 2);
    }
  });

  it("is the time of a test's scheduler", async () => {
    const time = new VirtualTime();
    await time.advance(5000);
    expect(new Manager({ scheduler: time }).date()).to.equal(5000);
  });
});
