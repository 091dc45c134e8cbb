import { expect } from 'chai';
import { shorten } from '../../src/formats/text.js';

describe('shorten', () => {
  it('marks a cut, and only a cut', () => {
    expect(['abc', 'abcd'].map((text) => shorten(text, 3))).to.deep.equal(['abc', 'abc…']);
  });

  it('counts whole characters', () => {
    expect(['🌊🌊🌊', '🌊🌊🌊🌊'].map((text) => shorten(text, 3))).to.deep.equal(['🌊🌊🌊', '🌊🌊🌊…']);
  });
});
