import { z } from 'zod';

// kubectl writes `null` for much that is absent, and YAML makes a number of a bare `8080`.
const word = z.preprocess((value) => (/^(number|boolean)$/.test(typeof value) ? String(value) : value), z.string());
const text = word.nullish();
const words = z.array(word).nullish();
const flag = z.boolean().nullish();

const exec = z.object({
  apiVersion: text,
  command: z.string().min(1),
  args: words,
  env: z.array(z.object({ name: word, value: text })).nullish(),
  installHint: text,
  provideClusterInfo: flag,
  interactiveMode: z.enum(['Never', 'IfAvailable', 'Always', '']).nullish(),
});

/** The entries of a kubeconfig. Only those that the context selects are checked. */
export const entrySchemas = {
  context: z.object({ cluster: text, user: text, namespace: text }),
  cluster: z.object({
    server: text,
    'certificate-authority': text,
    'certificate-authority-data': text,
    'tls-server-name': text,
    'insecure-skip-tls-verify': flag,
    'disable-compression': flag,
    'proxy-url': text,
    extensions: z.array(z.object({ name: text, extension: z.unknown().optional() })).nullish(),
  }),
  user: z.object({
    'client-certificate': text,
    'client-certificate-data': text,
    'client-key': text,
    'client-key-data': text,
    token: text,
    tokenFile: text,
    'token-file': text,
    username: text,
    password: text,
    as: text,
    'as-uid': text,
    'as-groups': words,
    'as-user-extra': z.record(z.string(), words).nullish(),
    'auth-provider': z.looseObject({}).nullish(),
    exec: exec.nullish(),
  }),
};

const named = z.array(z.looseObject({ name: text })).nullish();
export const fileSchema = z.object({ 'current-context': text, contexts: named, clusters: named, users: named });

export type ClusterEntry = z.infer<typeof entrySchemas.cluster>;
export type UserEntry = z.infer<typeof entrySchemas.user>;
export type ExecConfig = z.infer<typeof exec>;

/** An error names the field and never its value, which may be a secret. */
export function checked<T>(schema: z.ZodType<T>, value: unknown, where: string): T {
  const { data, error } = schema.safeParse(value ?? {});
  if (!error) return data;
  const { path, message } = error.issues[0]!;
  throw new Error([where, path.join('.'), message].filter(Boolean).join(': '));
}
