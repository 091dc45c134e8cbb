import { InvalidArgumentError } from 'commander';
import { isDnsLabel, isObjectName } from '../types/names.js';

function nameParser(isValid: (text: string) => boolean, length: number): (text: string) => string {
  return (text) => {
    if (text.length <= length && isValid(text)) return text;
    throw new InvalidArgumentError(`Use up to ${length} lower-case letters, digits and inner dashes.`);
  };
}

/** Parses an option that names a namespace or a cluster. */
export const dnsLabel = nameParser(isDnsLabel, 63);

/** Parses an option that names an object. A shorter limit leaves room for the suffixes of names made from it. */
export const objectName = (length = 253): ((text: string) => string) => nameParser(isObjectName, length);
