import { execFile } from 'node:child_process';
import { cp, mkdir, readFile, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';

/** The part of an OCI image's configuration that says how to run it. */
export interface RunConfig {
  WorkingDir?: string;
  User?: string;
  Entrypoint?: string[];
  Cmd?: string[];
  Env?: string[];
}

/** The forms that mean the same here as in Docker. A step runs on this machine, so it may name no absolute path. */
const supported = [
  /^FROM [^-\s]\S*( AS \w+)?$/,
  /^WORKDIR \/[\w/-]*$/,
  /^COPY (--from=\w+ \/)?\w[\w./-]*( \w[\w./-]*)* (\.|\.\/|\w[\w./-]*)$/,
  /^RUN (?!(.*[\s=<>'"])?[/~])[^[-].*[^\\]$/,
  /^USER \S+$/,
  /^(ENTRYPOINT|CMD) \[.*\]$/,
];

export interface Stage {
  /** The folder that holds what the stage adds to its base. */
  readonly root: string;
  readonly config: RunConfig;
}

export interface Dockerfile {
  /** The image that the last `FROM` names. */
  readonly base: string;
  readonly lines: readonly string[];
}

export async function readDockerfile(context: string): Promise<Dockerfile> {
  const text = await readFile(join(context, 'Dockerfile'), 'utf8');
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !line.startsWith('#'));
  const other = lines.find((line) => !supported.some((form) => form.test(line)));
  if (other) throw new Error(`Cannot carry out "${other}". ${import.meta.filename} lists the forms that it can.`);
  return { base: lines.findLast((line) => line.startsWith('FROM'))!.split(' ')[1]!, lines };
}

/**
 * Carries out a Dockerfile with no container engine, and returns its last stage. Each stage is a folder in `scratch`.
 * `RUN` uses this machine's Node, which gives the same files as the base's as long as none of them is native code.
 */
export async function carryOut(
  { lines }: Dockerfile,
  context: string,
  scratch: string,
  say?: (line: string) => void,
): Promise<Stage> {
  const stages: (Stage & { name?: string })[] = [];
  const stage = (): Stage => stages.at(-1)!;
  const workdir = (): string => join(stage().root, stage().config.WorkingDir ?? '/');

  const instructions: Record<string, (argument: string) => unknown> = {
    FROM(argument) {
      stages.push({ name: argument.split(' AS ')[1], root: join(scratch, `stage-${stages.length}`), config: {} });
    },
    WORKDIR(path) {
      stage().config.WorkingDir = path;
      return mkdir(workdir(), { recursive: true });
    },
    async COPY(argument) {
      const [, from, paths] = /^(?:--from=(\S+) )?(.*)/.exec(argument)!;
      const origin = from ? stages.find(({ name }) => name === from)?.root : context;
      if (!origin) throw new Error(`The Dockerfile has no stage ${from}.`);
      const sources = paths!.split(' ');
      const named = sources.pop()!;
      const [target, isFolder] = [join(workdir(), named), /(^\.|\/)$/.test(named)];
      for (const source of sources.map((path) => join(origin, path))) {
        const destination = isFolder && (await stat(source)).isFile() ? join(target, basename(source)) : target;
        await cp(source, destination, { recursive: true, verbatimSymlinks: true });
      }
    },
    RUN: (command) => shell(command, workdir()),
    USER: (user) => (stage().config.User = user),
    ENTRYPOINT: (list) => (stage().config.Entrypoint = JSON.parse(list) as string[]),
    CMD: (list) => (stage().config.Cmd = JSON.parse(list) as string[]),
  };

  for (const line of lines) {
    say?.(line);
    const [, name, argument] = /^(\w+) (.*)/.exec(line)!;
    await instructions[name!]!(argument!);
  }
  return stage();
}

async function shell(command: string, cwd: string): Promise<void> {
  // An outer npm describes its own project in the environment, which an inner npm must not inherit.
  const inherited = /^npm_(package|lifecycle|config_(local_)?prefix)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !inherited.test(name)));
  await promisify(execFile)('/bin/sh', ['-ec', command], { cwd, env });
}
