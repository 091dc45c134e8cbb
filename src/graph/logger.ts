export type LogMethod = ((fields: object, message: string) => void) & ((message: string) => void);

/** The part of a structured logger that vertices use. A pino logger is one. */
export interface Logger {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
  child(fields: object): Logger;
}

const ignore = (): void => undefined;

/** The logger of a vertex that is in no graph, as in a unit test. */
export const silent: Logger = { debug: ignore, info: ignore, warn: ignore, error: ignore, child: () => silent };
