/** The request that a hook is asked about. */
export interface Admission<T> {
  readonly operation: 'CREATE' | 'UPDATE' | 'DELETE';
  /** For an update: the object as it is stored. */
  readonly old: T | undefined;
  readonly user: { readonly username: string; readonly groups?: readonly string[] };
  readonly dryRun: boolean;
  /** Aborts when the API server stops waiting. */
  readonly signal: AbortSignal;
  /** Has kubectl print a warning, whether or not the request is allowed. */
  warn(this: void, message: string): void;
}

/** What is wrong with an object, in a sentence or several. Nothing, or an empty list, allows the request. */
export type Faults = string | readonly string[] | undefined | void;

/** How objects of a kind are defaulted and validated. A hook that throws refuses the request. None may have a side effect. */
export interface AdmissionHooks<T> {
  /** Changes the object, which is its own copy, or returns a new one. The schema has not been checked yet. */
  default?(this: void, object: T, admission: Admission<T>): T | void | Promise<T | void>;
  /** Judges a creation or an update, after every default and the schema. */
  validate?(this: void, object: T, admission: Admission<T>): Faults | Promise<Faults>;
  validateDelete?(this: void, object: T, admission: Admission<T>): Faults | Promise<Faults>;
}
