import { shorten } from '../../../formats/text.js';
import { annotations as names } from '../../../olm/names.js';
import { Refusal } from '../../../olm/refusal.js';
import { parseDuration } from '../../../types/duration.js';
import { nextMatch, parseCron, type Cron } from './cron.js';

/** The times at which a Subscription's upgrades may start. */
export interface Window {
  readonly opens: Cron;
  /** Milliseconds that really pass, whatever the zone's clocks do meanwhile. */
  readonly duration: number;
  readonly zone: Zone;
}

interface Zone {
  readonly name: string;
  /** Milliseconds by which its clocks are ahead of UTC at that date. */
  offsetAt(date: number): number;
}

const day = 24 * 3600_000;
/** Go counts nanoseconds in 64 bits. */
const longestDuration = 2 ** 63 / 1e6;
const longestQuote = 100;
/** Node also takes offsets, and abbreviations that IANA does not have. To it, BST is Bangladesh. */
const notIana = /^(?![a-z])|^(?!UTC|UCT|GMT|[CEMW]ET|[EHM]ST|PRC|RO[CK])[a-z]{3}$/i;

/** Undefined if upgrades may start at any time. Throws a Refusal that names an annotation which cannot be used. */
export function windowOf(annotations: Readonly<Record<string, string>> = {}): Window | undefined {
  const read = <T>(name: string, parse: (text: string) => T, fallback = ''): T => {
    const text = annotations[name] ?? fallback;
    try {
      return parse(text.trim());
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      throw invalid(name, text, error.message);
    }
  };
  if (annotations[names.window] === undefined) {
    const stray = [names.windowDuration, names.windowTimeZone].find((name) => annotations[name] !== undefined);
    if (stray) throw invalid(stray, annotations[stray]!, `there is no ${names.window}; add that, or remove this`);
    return undefined;
  }
  return {
    opens: read(names.window, parseCron),
    duration: read(names.windowDuration, parseLength, '1h'),
    zone: read(names.windowTimeZone, parseZone, 'UTC'),
  };
}

function invalid(name: string, text: string, why: string): Refusal {
  const quoted = JSON.stringify(shorten(text, longestQuote));
  return new Refusal('InvalidAnnotation', `The annotation ${name} is ${quoted}, but ${why}.`);
}

function parseLength(text: string): number {
  const duration = parseDuration(text);
  if (duration && duration < longestDuration) return duration;
  throw new SyntaxError('it needs a Go duration above zero, such as 90m or 4h');
}

function parseZone(name: string): Zone {
  const unknown = new SyntaxError('it needs the IANA name of a time zone, such as Europe/Berlin');
  if (notIana.test(name)) throw unknown;
  try {
    const format = new Intl.DateTimeFormat('en-US', { timeZone: name, timeZoneName: 'longOffset' });
    return { name, offsetAt: (date) => offsetIn(format.format(date)) };
  } catch {
    throw unknown;
  }
}

function offsetIn(formatted: string): number {
  const [, sign, hours = 0, minutes = 0, seconds = 0] = /GMT(?:(.)(\d+):(\d+)(?::(\d+))?)?/.exec(formatted)!;
  return (sign === '+' ? 1000 : -1000) * (Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds));
}

/** A window includes the moment at which it opens, and not the one at which it closes. */
export function isOpen(window: Window, now: number): boolean {
  return nextOpening(window, now - Math.ceil(window.duration)) <= now;
}

/**
 * The first date after this one at which the zone's clocks show a time that matches, or jump over one. The search goes
 * by stretches of at most a day, since no zone changes its offset twice in one.
 */
export function nextOpening({ opens, zone }: Window, after: number): number {
  for (let from = Math.floor(after); ;) {
    const offset = zone.offsetAt(from);
    const opening = nextMatch(opens, from + offset) - offset;
    const until = Math.min(opening, from + day);
    const later = zone.offsetAt(until);
    if (later !== offset) {
      from = changeBetween(zone, from, until);
      if (nextMatch(opens, from + Math.min(offset, later) - 1) <= from + later) return from;
    } else if (until === opening) {
      return opening;
    } else {
      // No change of offset moves an opening by two days, so the time before that needs no look.
      from = Math.max(until, opening - 2 * day);
    }
  }
}

/** The first date with the offset that `until` has. */
function changeBetween(zone: Zone, from: number, until: number): number {
  const offset = zone.offsetAt(from);
  while (until - from > 1) {
    const middle = Math.floor((from + until) / 2);
    if (zone.offsetAt(middle) === offset) from = middle;
    else until = middle;
  }
  return until;
}

/** Such as `2030-01-05T01:00:00Z (Sat 2030-01-05 02:00 in Europe/Berlin)`. */
export function describeOpening({ zone }: Window, date: number): string {
  const local = new Date(date + zone.offsetAt(date));
  const [weekday, reading] = [local.toUTCString().slice(0, 3), local.toISOString().slice(0, 16).replace('T', ' ')];
  return `${new Date(date).toISOString().replace('.000', '')} (${weekday} ${reading} in ${zone.name})`;
}
