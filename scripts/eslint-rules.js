// The rules of the architecture that no stock ESLint rule can check.
import { dirname, join, relative, resolve, sep } from 'node:path';
import ts from 'typescript';

const src = join(import.meta.dirname, '../src');

/** The folder of `src` that a file is in. For `src/index.ts` it is `index`. */
const folderOf = (file) =>
  relative(src, file)
    .split(sep)[0]
    .replace(/\.[jt]s$/, '');

/** Takes the folders that may be imported. It resolves each path, since `../slices` can mean two folders. */
const folderImports = {
  meta: { schema: [{ type: 'array', items: { type: 'string' } }] },
  create(context) {
    const [own, allowed] = [folderOf(context.filename), context.options[0]];
    const check = ({ source }) => {
      if (!source?.value?.startsWith('.')) return;
      const folder = folderOf(resolve(dirname(context.filename), source.value));
      if (folder === own || allowed.includes(folder)) return;
      context.report({ node: source, message: `src/${own} may import ${allowed.join(', ') || 'no other folder'}.` });
    };
    return { 'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration': check };
  },
};

/** A rule that asks about the declaration behind each name, so that no alias or narrower type can hide it. */
const byDeclaration = (messageFor) => ({
  create(context) {
    const { program, esTreeNodeToTSNodeMap } = context.sourceCode.parserServices;
    const checker = program.getTypeChecker();
    const symbolOf = (name) => {
      const { parent } = name;
      if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent))
        return checker.getTypeAtLocation(parent.parent).getProperty((parent.propertyName ?? parent.name).getText());
      const symbol = checker.getSymbolAtLocation(name);
      return symbol?.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
    };
    const check = (node) => {
      const declarations = symbolOf(esTreeNodeToTSNodeMap.get(node))?.declarations ?? [];
      const message = declarations.map((declaration) => messageFor(declaration, node)).find(Boolean);
      if (message) context.report({ node, message });
    };
    return { 'MemberExpression > .property, ObjectPattern > Property > .key, ImportSpecifier > .imported': check };
  },
});

/** By file, the functions and methods that change a cluster. */
const writers = {
  'kube/client.ts': ['create', 'update', 'patch', 'apply', 'setStatus', 'delete', 'request'],
  'kube/events.ts': ['normal', 'warning'],
  'kube/finalizers.ts': ['addFinalizer', 'removeFinalizer'],
};

/** Whether this is the name in a call such as `client.request({ path })`, which has no method and so reads. */
function isPlainGet(name) {
  const properties = name.parent.parent.arguments?.[0]?.properties;
  return properties?.every(({ key }) => key?.name && key.name !== 'method') ?? false;
}

const noDirectWrites = byDeclaration((declaration, node) => {
  const [file, name] = [relative(src, declaration.getSourceFile().fileName), declaration.name?.getText()];
  if (!writers[file.replaceAll(sep, '/')]?.includes(name) || (name === 'request' && isPlainGet(node))) return undefined;
  return `${name} changes the cluster. Send the change to one of manager.observers, or use a Finalizer.`;
});

const noInternal = byDeclaration((declaration) => {
  const isOurs = folderOf(declaration.getSourceFile().fileName) !== '..';
  if (!isOurs || !ts.getJSDocTags(declaration).some(({ tagName }) => tagName.text === 'internal')) return undefined;
  return `${declaration.name.getText()} is internal. The controller uses only what the toolkit gives every author.`;
});

export default {
  rules: { 'folder-imports': folderImports, 'no-direct-writes': noDirectWrites, 'no-internal': noInternal },
};
