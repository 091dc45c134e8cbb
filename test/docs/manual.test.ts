import { expect } from 'chai';
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import ts from 'typescript';
import { manualPages } from '../../scripts/generated.js';
import { root } from '../support/index.js';

const pages = () => manualPages().map((page) => ({ page, text: readFileSync(join(root, page), 'utf8') }));

/**
 * Each block as a module in a folder named for its page, padded so that its lines have the numbers that they have in the
 * page. A block that begins with `// NAME.ts` is that file, and the page's other blocks can import it.
 */
function modulesOf({ page, text }) {
  return [...text.matchAll(/^( *)```(?:ts|typescript)\n([^]*?)^\1```/gm)].map(({ 2: code, index }) => {
    const line = text.slice(0, index).split('\n').length;
    const name = /^\s*\/\/ ([\w.-]+\.ts)\n/.exec(code)?.[1] ?? `${line}.ts`;
    return [join(root, 'docs', page.replaceAll('/', '_'), name), '\n'.repeat(line) + code];
  });
}

function errorsIn(modules) {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.json'), ts.sys.readFile);
  const options = {
    ...ts.parseJsonConfigFileContent(config, ts.sys, root).options,
    ...{ rootDir: root, noEmit: true, declaration: false, moduleDetection: ts.ModuleDetectionKind.Force },
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => modules.get(path) ?? ts.sys.readFile(path);
  host.fileExists = (path) => modules.has(path) || ts.sys.fileExists(path);
  host.directoryExists = undefined;
  const program = ts.createProgram([...modules.keys()], options, host);
  return [...modules.keys()]
    .map((path) => program.getSourceFile(path))
    .flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
    .map(({ file, start, messageText }) => {
      const where = basename(dirname(file.fileName));
      return `${where}:${file.getLineAndCharacterOfPosition(start).line + 1} ${ts.flattenDiagnosticMessageText(messageText, ' ')}`;
    });
}

describe('the manual', () => {
  it('has only TypeScript that compiles', function () {
    this.timeout(300_000);
    const wrong = { page: 'wrong.md', text: "Text\n```ts\nimport { Nothing } from 'kube-weir';\n```\n" };
    const blocks = [...pages(), wrong].flatMap(modulesOf);
    const modules = new Map(blocks);
    expect(modules.size, 'no two blocks of a page have one name').to.equal(blocks.length).and.be.above(1);
    expect(errorsIn(modules)).to.deep.equal([`wrong.md:3 Module '"kube-weir"' has no exported member 'Nothing'.`]);
  });

  it('links only to files that exist', () => {
    const broken = pages().flatMap(({ page, text }) =>
      [...text.replace(/```[^]*?```|`[^`]*`/g, '').matchAll(/\]\((?!\w+:)([^)#]+)/g)]
        .filter(([, target]) => !existsSync(join(root, dirname(page), target)))
        .map(([, target]) => `${page}: ${target}`),
    );
    expect(broken).to.deep.equal([]);
  });
});
