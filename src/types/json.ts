/** JSON that a YAML parser reads back unchanged. YAML takes some of these characters for line breaks, and refuses the rest. */
export function yamlSafeJson(value: unknown): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g, escape);
}
