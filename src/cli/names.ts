import { InvalidArgumentError } from 'commander';

const label = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';

function dnsName(pattern: string, length: number): (text: string) => string {
  return (text) => {
    if (text.length <= length && new RegExp(`^${pattern}$`).test(text)) return text;
    throw new InvalidArgumentError(`Use up to ${length} lower-case letters, digits and inner dashes.`);
  };
}

/** Parses an option that names a namespace or a cluster. */
export const dnsLabel = dnsName(label, 63);

/** Parses an option that names an object. A shorter limit leaves room for the suffixes of names made from it. */
export const objectName = (length = 253): ((text: string) => string) => dnsName(`${label}(\\.${label})*`, length);
