import { expect } from 'chai';
import { localSlice } from '../../../../src/controllers/agent/rules/local-slice.js';
import { bundlesOf } from '../../../../src/controllers/fleet/rules/bundle.js';
import { whyOcmCannotCheck } from '../../../../src/controllers/fleet/rules/ocm-checks.js';
import { remoteState } from '../../../../src/controllers/fleet/rules/remote-state.js';
import { loadCel } from '../../../../src/slices/cel.js';
import { environment } from '../../../../src/slices/cel/environment.js';
import { packSet } from '../../../../src/slices/pack.js';
import { listedIn, readSet } from '../../../../src/slices/set.js';
import { configMap, eno } from '../../../slices/objects.js';

const why = (expression) => whyOcmCannotCheck({ checks: [['check', expression]] });

/** Of those that Weir has, what the work agent's environment declares at OCM's commit 00f84c32. A method has a dot. */
const inOcm = `
  bool bytes double duration dyn int matches size string timestamp type uint .contains .endsWith .matches .size .startsWith
  .getDate .getDayOfMonth .getDayOfWeek .getDayOfYear .getFullYear .getHours .getMilliseconds .getMinutes .getMonth .getSeconds
  optional.none optional.of optional.ofNonZeroValue .hasValue .value
  .charAt .format .indexOf .join .lastIndexOf .lowerAscii .replace .reverse .split .substring .trim .upperAscii strings.quote
  .isSorted .max .min .sum .find .findAll hasConditions
  quantity isQuantity sign .add .sub .asApproximateFloat .asInteger .isInteger .compareTo .isGreaterThan .isLessThan
  semver isSemver .major .minor .patch`.match(/\S+/g);

describe("A check that OCM's agent cannot compile", () => {
  it('is any that calls a function which only Weir has', () => {
    const names = [...environment.funcs]
      // No set with compareResourceQuantities is sent at all.
      .filter(({ name }) => /^[a-z]/.test(name) && name !== 'compareResourceQuantities')
      .map(({ name, target }) => (target ? `.${name}` : name));
    for (const name of [...names, 'cel.bind', '.sortBy']) {
      const refusal = why(`${name.startsWith('.') ? 'self.a' : ''}${name}(1)`);
      if (inOcm.includes(name)) expect(refusal, name).to.equal(undefined);
      else expect(refusal, name).to.contain(`annotation check uses ${name}()`);
    }
  });

  it('is told by its code, and not by its strings, comments or fields', () => {
    expect(why(`self.sort == 'a.sort()' && f(1, r'\\', "',)") // self.a.sort()`)).to.equal(undefined);
    expect(why('self.a . // why\n sort ()')).to.contain('.sort()');
    expect(why('size(self.a, ) > 0')).to.contain("a comma after a call's last argument");
  });

  const kinds = new Map([['ConfigMap', { plural: 'configmaps', namespaced: true }]]);
  async function bundleWith(readiness) {
    const { head } = packSet([configMap('a', {}, eno({ readiness }))], { name: 'app', namespace: 'shop' });
    return bundlesOf(
      readSet(head, () => undefined),
      { kinds, compile: await loadCel() },
    )[0];
  }
  function stateUnder(sliceBundle, ofBundle, ready) {
    const holds = (type) => ({ type, status: 'True', reason: type, message: '' });
    const conditions = [holds('Applied'), { ...holds('Ready'), ...ready }];
    const resourceStatus = [{ resourceMeta: { ordinal: 0, resource: 'configmaps' }, conditions }];
    return remoteState(sliceBundle, { conditions: ofBundle.map(holds), resourceStatus }, 1).entries.get(
      'ConfigMap shop/a',
    );
  }

  it("goes to weir agent alone, and is the entry's error under OCM's", async () => {
    const check = "self.data.map(key, key).sort() == ['a']";
    const sliceBundle = await bundleWith(check);
    const { bundle, faults } = sliceBundle;
    expect(faults.size).to.equal(0);
    expect(bundle.manifestConfigs[0].conditionRules[0].celExpressions.slice(1)).to.eql(['false']);
    const stored = localSlice({ id: 'a', version: 1 }, bundle, { namespace: 'agent', parts: [], kinds });
    expect(listedIn(stored)[0].object.metadata.annotations).to.eql(eno({ readiness: check }));

    expect(stateUnder(sliceBundle, ['Applied', 'Stored'], {})).to.have.keys('reconciled', 'ready');
    expect(stateUnder(sliceBundle, ['Applied'], { status: 'False' }).reconciliationError).to.match(
      /^annotation eno.azure.io\/readiness uses .sort\(\), which OCM's agent cannot compile/,
    );
  });

  it("has the agent's own words for a pattern that RE2 lacks", async () => {
    const message = 'error parsing regexp: invalid or unsupported Perl syntax: `(?!`';
    const sliceBundle = await bundleWith("self.metadata.name.matches('^(?!db)')");
    expect(stateUnder(sliceBundle, ['Applied'], { status: 'False', message }).reconciliationError).to.contain(message);
  });
});
