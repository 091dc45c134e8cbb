import { Option, type Command } from 'commander';
import { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

const flagOf = (field: PropertyKey): string => `--${String(field).replace(/[A-Z]/g, '-$&').toLowerCase()}`;

/** A program's own flags, which it declares as the fields of a Zod object. */
export class ProgramFlags {
  readonly #fields: [string, Schema][];
  readonly #required: readonly string[];

  constructor(private readonly schema: z.ZodObject = z.object({})) {
    const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
    this.#fields = Object.entries(properties as Record<string, Schema>);
    this.#required = required;
  }

  addTo(command: Command): Command {
    for (const [name, field] of this.#fields) {
      const choices = (field.enum ?? []).join(', ');
      const notes = [
        choices && `one of ${choices}`,
        field.type === 'array' && 'repeatable',
        field.default !== undefined && `default: ${JSON.stringify(field.default)}`,
        this.#required.includes(name) && 'required',
      ].filter(Boolean);
      const help = [field.description, notes.length > 0 && `(${notes.join('; ')})`].filter(Boolean).join(' ');
      const option = new Option(`${flagOf(name)} ${field.type === 'boolean' ? '[boolean]' : '<value>'}`, help);
      if (!/^[a-z][a-zA-Z\d]*$/.test(name) || option.negate)
        throw new Error(
          `The flag "${name}" needs a name in camel case, such as maxAge, that does not begin with the word no.`,
        );
      command.addOption(option.argParser((text: string, earlier: unknown) => valueOf(text, field, earlier)));
    }
    return command;
  }

  /** Takes what commander has parsed. With `lenient`, a required flag may be missing, and is then undefined. */
  read(given: Record<string, unknown>, { lenient = false } = {}): Record<string, unknown> {
    const own = Object.fromEntries(this.#fields.flatMap(([name]) => (name in given ? [[name, given[name]]] : [])));
    const missing = this.#required.filter((name) => !(name in own));
    if (missing.length > 0 && !lenient) throw new Error(`${missing.map(flagOf).join(' and ')} must be given.`);
    const rest = Object.entries(this.schema.shape).filter(([name]) => !missing.includes(name));
    const result = (missing.length > 0 ? z.object(Object.fromEntries(rest)) : this.schema).safeParse(own);
    if (result.success) return result.data;
    const faults = result.error.issues.map(({ path: [name], message }) =>
      name ? `${flagOf(name)}: ${message}` : message,
    );
    throw new Error(faults.join('; '));
  }
}

/** Text that is not of the field's type stays text, for the schema to refuse. */
function valueOf(text: string, field: Schema, earlier: unknown): unknown {
  if (field.type === 'array')
    return [...((earlier ?? []) as unknown[]), valueOf(text, field.items as Schema, undefined)];
  if (field.type === 'boolean' && /^(true|false)$/.test(text)) return text === 'true';
  const isNumeric = [field, ...(field.anyOf ?? [])]
    .flatMap(({ type }) => type ?? [])
    .some((type) => type === 'number' || type === 'integer');
  return isNumeric && text.trim() && Number.isFinite(Number(text)) ? Number(text) : text;
}
