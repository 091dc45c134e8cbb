import { expect } from 'chai';
import { truncate } from '../../../../src/controllers/subscriptions/rules/status/report.js';

describe('a long message in a status', () => {
  it('is cut to text that the API server stores as it is', () => {
    for (const padding of ['', 'a']) {
      const cut = truncate(`${padding}${'😀'.repeat(2000)}${padding}`);
      expect(Buffer.from(cut).toString()).to.equal(cut);
      expect(cut).to.have.length(1993);
    }
  });
});
