/** The server lists one namespace or all, so a selection of several takes a request for each. Undefined stands for all. */
export function namespacesIn(list = ''): [string | undefined, ...string[]] {
  const [first, ...others] = new Set(list.split(',').flatMap((name) => name.trim() || []));
  return [first, ...others];
}

/** Whether a namespace is in a comma list of them. An empty list has all. */
export function includesNamespace(list: string | undefined, namespace: string | undefined): boolean {
  const names = namespacesIn(list);
  return names[0] === undefined || names.includes(namespace);
}
