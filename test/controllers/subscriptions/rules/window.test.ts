import { expect } from 'chai';
import fc from 'fast-check';
import { isOpen, nextOpening, windowOf } from '../../../../src/controllers/subscriptions/rules/window.js';
import { orRefusal, Refusal } from '../../../../src/olm/refusal.js';

const [cronName, durationName, zoneName] = ['', '-duration', '-time-zone'].map((end) => `weir.dev/window${end}`);
const windowAt = (cron, zone = 'UTC', duration = '1h') =>
  windowOf({ [cronName]: cron, [zoneName]: zone, [durationName]: duration });
const short = (date) => new Date(date).toISOString().replace(':00.000Z', '');
const at = (text) => Date.parse(`${text}Z`);
const minute = 60_000;

function openings(window, from, count) {
  let date = at(from);
  return Array.from({ length: count }, () => short((date = nextOpening(window, date))));
}

describe('windows', () => {
  it('are absent without their annotations, and last an hour in UTC by default', () => {
    expect([windowOf(undefined), windowOf({ other: '' })]).to.deep.equal([undefined, undefined]);
    const window = windowOf({ [cronName]: '30 23 * * *' });
    const times = ['01T23:29:59.999', '01T23:30', '02T00:29:59.999', '02T00:30'];
    expect(times.map((time) => isOpen(window, at(`2030-01-${time}`)))).to.deep.equal([false, true, true, false]);
  });

  it('read values with a BOM, tabs and line ends', () => {
    const window = windowAt('\uFEFF0\t2  * * *\r\n', 'Asia/Kathmandu\r\n', ' 90m\n');
    expect([openings(window, '2030-01-01T00:00', 1), window.duration]).to.deep.equal([
      ['2030-01-01T20:15'],
      90 * minute,
    ]);
  });

  // 1 January 2030 is a Tuesday.
  for (const [cron, ...days] of [
    ['0 0 * * SUN', '01-06', '01-13'],
    ['0 0 * * 0', '01-06', '01-13'],
    ['0 0 ? * 6-7', '01-05', '01-06', '01-12'],
    ['0 0 * * mon/2', '01-02', '01-04', '01-07'],
    ['0 0 31 Feb-may *', '03-31', '05-31'],
    ['0 0 10/10,3,3 * ?', '01-03', '01-10', '01-20', '01-30', '02-03'],
    ['0 0 9 * fri', '01-04', '01-09', '01-11'],
    ['0 0 */10 * fri', '01-04', '01-11', '01-18', '01-21'],
    ['0 0 1-31 * fri', '01-02', '01-03'],
    ['0 0 */1 * fri', '01-04', '01-11'],
    ['0 0 9,* * fri', '01-04', '01-11'],
    ['0 0 30 2 mon', '02-04', '02-11'],
  ]) {
    it(`open by "${cron}" on ${days.join(', ')}`, () => {
      const expected = days.map((day) => `2030-${day}T00:00`);
      expect(openings(windowAt(cron), '2030-01-01T00:00', days.length)).to.deep.equal(expected);
    });
  }

  for (const [what, cron, zone, from, ...expected] of [
    [
      'at the jump over a time',
      '30 2 * * *',
      'Europe/Berlin',
      '2030-03-30T12:00',
      '2030-03-31T01:00',
      '2030-04-01T00:30',
    ],
    [
      'both times that a time comes',
      '30 2 27 10 *',
      'Europe/Berlin',
      '2030-01-01T00:00',
      '2030-10-27T00:30',
      '2030-10-27T01:30',
      '2031-10-27T01:30',
    ],
    [
      'at a jump of half an hour',
      '15 2 * * *',
      'Australia/Lord_Howe',
      '2030-10-05T00:00',
      '2030-10-05T15:30',
      '2030-10-06T15:15',
    ],
    [
      'twice in half an hour',
      '45 1 * * *',
      'Australia/Lord_Howe',
      '2030-04-06T00:00',
      '2030-04-06T14:45',
      '2030-04-06T15:15',
    ],
    ['at the jump over a whole day', '0 12 30 12 *', 'Pacific/Apia', '2011-06-01T00:00', '2011-12-30T10:00'],
    ['after eight years', '0 0 29 2 *', 'America/New_York', '2096-03-01T00:00', '2104-02-29T05:00'],
  ]) {
    it(`open ${what}`, () => expect(openings(windowAt(cron, zone), from, expected.length)).to.deep.equal(expected));
  }

  it('stay open for the longest duration that Go has', () => {
    expect(isOpen(windowAt('0 0 29 2 *', 'America/New_York', '2562047h'), at('2030-01-01T00:00'))).to.equal(true);
  });

  const refusals = [
    [cronName, /five fields.* has [0146]\./, ['', ' ', '0 0 2 * * *', '0 2 * *', '@daily', 'TZ=UTC 0 2 * * *']],
    [cronName, /never comes/, ['0 0 30 2 *', '0 0 31 apr,jun ?']],
    [
      cronName,
      /the minute takes 0 to 59,/,
      ['60', '*/0', '5-1', '-1', '1,', '1.5', '0x1', '1e1', 'H', '1/2/3'].map((minute) => `${minute} * * * *`),
    ],
    [cronName, /the hour takes 0 to 23,/, ['0 24 * * *', '0 22-2 * * *']],
    [cronName, /the day of the month takes 1 to 31,/, ['0 0 0 * *', '0 0 L * *']],
    [cronName, /the month takes 1 to 12 or jan to dec,/, ['0 0 * 13 *', '0 0 * mon *']],
    [cronName, /the day of the week takes/, ['0 0 * * 8', '0 0 * * sat-sun', '0 0 * * 1#2', '0 0 * * sunday']],
    [durationName, /above zero/, ['', '0', '0s', '-1h', '1d', '60', '2562048h']],
    [zoneName, /IANA name/, ['', 'Mars/Olympus', 'Local', '+01:00', 'BST', 'pst', 'CEST']],
  ];
  for (const [name, why, values] of refusals) {
    it(`refuse ${name}: ${JSON.stringify(values)}`, () => {
      for (const value of values) {
        const refusal = orRefusal(() => windowOf({ [cronName]: '0 2 * * *', [name]: value }));
        expect(refusal, value).to.be.instanceOf(Refusal).and.include({ reason: 'InvalidAnnotation' });
        expect(refusal.message).to.include(`${name} is "${value}"`).and.match(why);
      }
    });
  }

  it('refuse a duration or a zone with no window', () => {
    expect(() => windowOf({ [durationName]: '2h' })).to.throw(
      Refusal,
      `${durationName} is "2h", but there is no ${cronName};`,
    );
    expect(() => windowOf({ [zoneName]: '' })).to.throw(Refusal, `${zoneName} is "", but there is no ${cronName};`);
  });

  it('quote the start of a long value, on one line', () => {
    const { message } = orRefusal(() => windowAt(`\u001b\n${'x'.repeat(200_000)}`));
    expect(message).to.include(`"\\u001b\\n${'x'.repeat(98)}…"`);
  });

  describe('agree with a clock that is read every minute', () => {
    const reach = 36 * 60;
    const range = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
    /** A field's text together with the values that it means, so that the oracle parses nothing. */
    const field = (first, last, likely) => {
      const value = fc.oneof(fc.constantFrom(...likely), fc.integer({ min: first, max: last }));
      const span = fc.tuple(value, value, fc.integer({ min: 1, max: 7 })).map(([a, b, step]) => {
        const [low, high] = [Math.min(a, b), Math.max(a, b)];
        return { text: `${low}-${high}/${step}`, values: range(low, high).filter((n) => (n - low) % step === 0) };
      });
      const single = value.map((n) => ({ text: `${n}`, values: [n] }));
      const list = fc.array(fc.oneof(single, single, span), { minLength: 1, maxLength: 2 }).map((items) => ({
        text: items.map(({ text }) => text).join(),
        values: items.flatMap(({ values }) => values),
      }));
      return fc.oneof(fc.constant({ text: '*', values: range(first, last) }), list, list);
    };

    for (const [zone, ...changes] of [
      ['Europe/Berlin', '2024-03-31T01:00', '2024-10-27T01:00'],
      ['America/St_Johns', '2024-03-10T05:30', '2024-11-03T04:30'],
      ['Australia/Lord_Howe', '2024-04-06T15:00', '2024-10-05T15:30'],
      ['America/Santiago', '2024-04-07T03:00', '2024-09-08T04:00'],
      ['Antarctica/Troll', '2024-03-31T01:00', '2024-10-27T01:00'],
      ['Pacific/Apia', '2011-12-30T10:00'],
    ]) {
      for (const change of changes) {
        it(`in ${zone} around ${change}`, () => {
          const clock = new Intl.DateTimeFormat('sv-SE', { timeZone: zone, dateStyle: 'short', timeStyle: 'short' });
          const dates = range(-reach, reach).map((minutes) => at(change) + minutes * minute);
          const readings = dates.map((date) => at(clock.format(date).replace(' ', 'T')));
          expect(readings[reach] - readings[reach - 1]).not.to.equal(minute);
          // What the clock shows at each date, and what it jumped over to get there.
          const passed = readings.map((reading, index) => {
            const jumped = index === 0 ? 0 : Math.max(0, (reading - readings[index - 1]) / minute - 1);
            return range(0, jumped).map((back) => new Date(reading - back * minute));
          });
          const near = [-1, 0].map((step) => new Date(readings[reach + step]));
          const crons = fc.tuple(
            field(0, 59, [0, 15, 30, 59]),
            field(
              0,
              23,
              near.flatMap((time) => [time.getUTCHours(), (time.getUTCHours() + 1) % 24]),
            ),
            field(
              1,
              31,
              near.map((time) => time.getUTCDate()),
            ),
            field(
              0,
              6,
              near.map((time) => time.getUTCDay()),
            ),
          );
          const moments = fc.tuple(
            fc.oneof(fc.integer({ min: -130, max: 130 }), fc.integer({ min: -600, max: reach - 1 })),
            fc.constantFrom(0, 1, minute - 1),
          );
          const lengths = fc.oneof(fc.integer({ min: 1, max: 130 }), fc.integer({ min: 1, max: 25 * 60 }));

          const agrees = ([minutes, hours, days, weekdays], length, samples) => {
            const matches = (time) => {
              const byDay = [days.values.includes(time.getUTCDate()), weekdays.values.includes(time.getUTCDay())];
              return (
                minutes.values.includes(time.getUTCMinutes()) &&
                hours.values.includes(time.getUTCHours()) &&
                (days.text === '*' || weekdays.text === '*' ? byDay.every(Boolean) : byDay.some(Boolean))
              );
            };
            const all = dates.filter((_, index) => passed[index].some(matches));
            const window = windowAt(
              `${minutes.text} ${hours.text} ${days.text} * ${weekdays.text}`,
              zone,
              `${length}m`,
            );
            for (const [minutesOn, milliseconds] of samples) {
              const now = at(change) + minutesOn * minute + milliseconds;
              expect(isOpen(window, now)).to.equal(all.some((date) => date <= now && now < date + length * minute));
              const next = all.find((date) => date > now);
              if (next) expect(short(nextOpening(window, now))).to.equal(short(next));
              else expect(nextOpening(window, now)).to.be.above(dates.at(-1));
            }
          };
          const samples = fc.array(moments, { minLength: 8, maxLength: 8 });
          fc.assert(fc.property(crons, lengths, samples, agrees), { seed: 16, numRuns: 60 });
        });
      }
    }
  });
});
