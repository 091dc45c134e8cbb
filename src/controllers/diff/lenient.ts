import { z } from 'zod';

// No server has seen these manifests yet, so any field may have the wrong type. Such a field reads as empty.

export const Text = z.string().catch('');

export const listOf = <Item extends z.ZodType>(item: Item): z.ZodCatch<z.ZodArray<Item>> => z.array(item).catch([]);

export const Texts = listOf(Text);

export function mapOf<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const map = z.object(shape);
  return map.catch(() => map.parse({}));
}
