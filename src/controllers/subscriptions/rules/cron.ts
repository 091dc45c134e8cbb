/** A five-field cron expression. It knows no time zone: its times are a clock's readings, counted as if in UTC. */
export interface Cron {
  /** Minutes after midnight, in order. */
  readonly times: readonly number[];
  readonly days: readonly number[];
  readonly months: readonly number[];
  readonly weekdays: readonly number[];
  /** When both day fields are restricted, a date has to match only one of them. */
  readonly eitherDay: boolean;
}

interface Field {
  readonly name: string;
  readonly first: number;
  readonly last: number;
  readonly names?: readonly string[];
  /** A number past `last` that stands for `first`. */
  readonly alias?: number;
}

const fields: readonly Field[] = [
  { name: 'minute', first: 0, last: 59 },
  { name: 'hour', first: 0, last: 23 },
  { name: 'day of the month', first: 1, last: 31 },
  { name: 'month', first: 1, last: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { name: 'day of the week', first: 0, last: 6, names: 'sun mon tue wed thu fri sat'.split(' '), alias: 7 },
];
const longestMonths = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const minute = 60_000;
const day = 24 * 60 * minute;

/** Reads the fields as a CronJob does. Throws a SyntaxError that says what is wrong, also if no date can match. */
export function parseCron(text: string): Cron {
  const parts = text.toLowerCase().match(/\S+/g) ?? [];
  if (parts.length !== fields.length)
    throw new SyntaxError(`it needs five fields, as in "0 2 * * sat", and has ${parts.length}`);
  const valuesAt = (index: number): number[] => valuesOf(parts[index]!, fields[index]!);
  const [minutes, hours, days, months, weekdays] = [valuesAt(0), valuesAt(1), valuesAt(2), valuesAt(3), valuesAt(4)];
  const eitherDay = isRestricted(parts[2]!) && isRestricted(parts[4]!);
  if (!eitherDay && months.every((month) => days[0]! > longestMonths[month - 1]!))
    throw new SyntaxError('none of its months has such a day, so it never comes');
  const times = hours.flatMap((hour) => minutes.map((minutes) => hour * 60 + minutes));
  return { times, days, months, weekdays, eitherDay };
}

/** For a CronJob a star with a step above 1 is a restriction, and a range of every day is one too. */
function isRestricted(part: string): boolean {
  return !part.split(',').some((item) => /^[*?](\/0*1)?$/.test(item));
}

function valuesOf(part: string, field: Field): number[] {
  const { name, first, last, names = [], alias } = field;
  const numberOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : names.includes(word) ? first + names.indexOf(word) : NaN;
  const values = new Set<number>();
  for (const item of part.split(',')) {
    const [, star, from = '', to, step] = /^(?:([*?])|(\w+)(?:-(\w+))?)(?:\/(\d+))?$/.exec(item) ?? [];
    const start = star ? first : numberOf(from);
    const end = to ? numberOf(to) : star || step ? last : start;
    const stride = Number(step ?? 1);
    if (!(first <= start && start <= end && end <= (alias ?? last) && stride > 0)) {
      const words = names.length > 0 ? ` or ${names[0]} to ${names.at(-1)}` : '';
      throw new SyntaxError(`the ${name} takes ${first} to ${last}${words}, with rising ranges and steps of 1 or more`);
    }
    for (let value = start; value <= end; value += stride) values.add(value === alias ? first : value);
  }
  return [...values].sort((a, b) => a - b);
}

/** The first reading after this one that matches. It is at most eight years on, for 29 February. */
export function nextMatch(cron: Cron, after: number): number {
  for (let midnight = Math.floor(after / day) * day; ; midnight += day) {
    if (!matchesDate(cron, new Date(midnight))) continue;
    const time = cron.times.find((time) => midnight + time * minute > after);
    if (time !== undefined) return midnight + time * minute;
  }
}

function matchesDate({ days, months, weekdays, eitherDay }: Cron, date: Date): boolean {
  if (!months.includes(date.getUTCMonth() + 1)) return false;
  const [byMonth, byWeek] = [days.includes(date.getUTCDate()), weekdays.includes(date.getUTCDay())];
  return eitherDay ? byMonth || byWeek : byMonth && byWeek;
}
