import { isLabelKey, isLabelValue } from './names.js';

type Labels = Readonly<Record<string, string>>;

const requirement =
  /^\s*(?:(?<absent>!?)\s*(?<bare>[\w./-]+)|(?<key>[\w./-]+)(?:\s*(?<operator>==?|!=|<|>)\s*(?<value>[\w.-]*)|\s+(?<set>in|notin)\s*\((?<values>[\w\s.,-]*)\)))\s*$/;

/** A label selector as a function. It throws on text that the server would refuse. */
export function parseLabelSelector(selector: string): (labels?: Labels) => boolean {
  const terms = selector.trim() ? selector.split(/,(?![^(]*\))/) : [];
  const tests = terms.map((term): ((labels: Labels) => boolean) => {
    const parts = requirement.exec(term)?.groups ?? {};
    const { absent, bare, key = bare ?? '', operator, value = '', set, values = value } = parts;
    const listed = values.split(',').map((each) => each.trim());
    const compares = operator === '<' || operator === '>';
    if (!isLabelKey(key) || !listed.every(isLabelValue) || (compares && !/^\d+$/.test(value)))
      throw new Error(`"${term.trim()}" in the label selector "${selector}" is not a requirement.`);

    const read = (labels: Labels): string | undefined => (Object.hasOwn(labels, key) ? labels[key] : undefined);
    if (bare) return (labels) => (read(labels) === undefined) === (absent === '!');
    if (operator === '<') return (labels) => Number(read(labels) || NaN) < Number(value);
    if (operator === '>') return (labels) => Number(read(labels) || NaN) > Number(value);
    return (labels) => listed.includes(read(labels)!) !== (operator === '!=' || set === 'notin');
  });
  return (labels = {}) => tests.every((test) => test(labels));
}
