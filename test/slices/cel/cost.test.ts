import { expect } from 'chai';
import { evaluateRule } from '../../../src/controllers/agent/rules/feedback.js';
import { CelBudget, loadCel } from '../../../src/slices/cel.js';
import { compileChecks, readinessOf } from '../../../src/slices/readiness.js';
import { costly, large } from './costly.js';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n));
const small = () => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' }, text: `${'a'.repeat(60)}!` });
const checksOf = (expressions, compile) =>
  compileChecks({ checks: expressions.map((text, n) => [`check-${n}`, text]) }, compile);
const judged = async (object, ...expressions) => readinessOf(object, checksOf(expressions, await loadCel()));
const stopped = (n) => ({
  ready: false,
  failed: true,
  why: `annotation check-${n} was stopped: it is past the cost limit of 1,000,000 for one object`,
});

describe('The cost of CEL for one object', () => {
  for (const [name, expression] of Object.entries(costly)) {
    it(`stops ${name}`, async () => expect(await judged(large, 'true', expression)).to.eql(stopped(1)));
  }

  for (const expression of [
    "self.text.contains('aaa') && size(self.text) == 1000000 && self.text.startsWith('a')",
    'self.items.all(item, item.ready)',
    "self.items.map(item, item.name)[9999] == 'item-9999'",
    "size(self.items.filter(item, item.name.endsWith('7'))) == 1000",
    "self.keys['key-49999'] == 49999 && 'key-1' in self.keys && self.items != [] && self.keys != null",
    "self.text.substring(0, 100000).matches('^[a-z]+$')",
    "self.items.slice(0, 1000).all(item, item.name.matches('^item-[0-9]+$'))",
    "!self.kind.matches('^[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}$')",
    Array(900).fill('1').join('+') + ' == 900',
  ]) {
    it(`allows ${expression.slice(0, 100)}`, async () =>
      expect(await judged(large, expression)).to.eql({ ready: true }));
  }

  it('is small for 200 checks with a pattern that backtracking would never finish', async () => {
    const checks = times(200, (n) => `!self.text.matches('^(a+)+$') && ${n} >= 0`);
    expect(await judged(small(), ...checks)).to.eql({ ready: true });
    expect(await judged(small(), "self.text.matches('^(a+)+$')")).to.eql({
      ready: false,
      why: 'check-0 does not pass',
    });
  });

  it('is shared by its checks, and the same whatever has been compiled before', async () => {
    const checks = times(200, (n) => `size(lists.range(100000)) > ${n}`);
    expect([await judged(small(), ...checks), await judged(small(), ...checks)]).to.eql([stopped(4), stopped(4)]);
  });

  it('includes compiling', async () => {
    expect(await judged(small(), ...times(60, (n) => `'${n}${'x'.repeat(4000)}' != ''`))).to.eql(stopped(7));
  });
});

describe('The cost of CEL for one set', () => {
  /** Judges every entry in each run until none is put off, and returns how many each run had settled. */
  function runsOf(entries) {
    const settled = [];
    while (settled.at(-1) !== entries.length && settled.length <= entries.length) {
      const budget = new CelBudget();
      const verdicts = entries.map(([object, checks]) => readinessOf(object, checks, budget));
      settled.push(verdicts.filter(({ deferred }) => !deferred).length);
    }
    return settled;
  }
  const setOf = async (count, objectOf, expressionOf) => {
    const compile = await loadCel();
    return times(count, (n) => [objectOf(), checksOf([expressionOf(n)], compile)]);
  };

  it('puts an object off once the budget is spent, unless it has no checks', async () => {
    const budget = new CelBudget();
    const compile = await loadCel();
    expect(readinessOf(small(), checksOf([costly['nested loops']], compile), budget)).to.eql(stopped(0));
    expect(budget.spent).to.equal(true);
    const never = [{ annotation: 'never', program: () => expect.fail('it ran') }];
    expect(readinessOf(small(), never, budget)).to.eql({
      ready: false,
      why: 'its checks wait their turn',
      deferred: true,
    });
    expect(readinessOf(small(), [], budget)).to.eql({ ready: true });
  });

  it('allows one costly object in a run, and gets to each in turn', async () => {
    expect(runsOf(await setOf(4, small, () => costly['nested loops']))).to.eql([1, 2, 3, 4]);
  });

  it('allows 2,000 objects with a plain check in one run, however large they are', async () => {
    expect(
      runsOf(
        await setOf(
          2000,
          () => ({ ...large }),
          () => "self.metadata.name == 'large'",
        ),
      ),
    ).to.eql([2000]);
  });

  it('spreads the compiling of thousands of different checks over several runs', async () => {
    const settled = runsOf(await setOf(2000, small, (n) => `self.metadata.name != 'object-${n}'`));
    expect(settled.length).to.be.within(4, 8);
    expect(settled.at(-1)).to.equal(2000);
  });

  it('reports an expression that is not valid when it first runs, if it came too late to be compiled before', async () => {
    const compile = await loadCel();
    expect(() => compile('early')).to.throw('there is no variable early');
    times(10, (n) => compile(`'${n}${'y'.repeat(4000)}'`));
    expect(() => compile('early')).to.throw('there is no variable early');
    expect(readinessOf(small(), checksOf(['late'], compile))).to.eql({
      ready: false,
      failed: true,
      why: 'annotation check-0 was stopped: it is not valid CEL: there is no variable late',
    });
  });
});

describe("The cost of CEL for an agent's condition rules", () => {
  const rule = (...celExpressions) => ({ condition: 'Up', type: 'CEL', celExpressions });

  it('is bounded for a whole bundle, however many objects its rules match', async () => {
    const compile = await loadCel('object');
    const findings = times(200, () => evaluateRule(small(), rule(costly['nested loops']), compile));
    expect(findings.map(({ message }) => message)).to.eql([
      'it is past the cost limit of 1,000,000 for one object',
      ...times(199, () => 'the expressions before it have used up the cost limit'),
    ]);
  });

  it('allows a plain rule on each of 2,000 objects', async () => {
    const compile = await loadCel('object');
    const findings = times(2000, () => evaluateRule(small(), rule("object.metadata.name == 'a'"), compile));
    expect(findings.filter(({ status }) => status === 'True')).to.have.length(2000);
  });
});
