import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';
import weir from './scripts/eslint-rules.js';

const toolkit = ['graph', 'kube', 'observers', 'runtime'];
const libraries = ['types', 'formats', 'slices', 'olm', 'cloudevents'];

/**
 * What each folder of `src` may import. `index` is the toolkit's public API, the controller's only way to the toolkit.
 * `slices` is the slice format, in src/slices.
 */
const arrows = {
  types: [],
  formats: ['types'],
  graph: [],
  kube: ['types', 'formats', 'graph'],
  observers: ['types', 'formats', 'graph', 'kube'],
  runtime: ['types', 'formats', 'graph', 'kube', 'observers'],
  slices: ['types', 'formats'],
  olm: ['types', 'formats'],
  cloudevents: ['types', 'formats', 'graph'],
  controllers: ['index', ...libraries, 'observers'],
  testing: ['types', 'graph', 'kube', 'runtime'],
  cli: ['index', ...libraries, ...toolkit, 'controllers', 'testing'],
};

const layers = Object.entries(arrows).map(([folder, allowed]) => {
  const patterns = [
    {
      regex: '^@kubernetes/client-node$',
      allowTypeImports: true,
      message: 'Loading all of client-node costs 73 MB. Import its types only.',
    },
    {
      regex: '^prom-client$',
      importNames: ['Histogram'],
      message: 'There is one kind of histogram, in src/types/histogram.ts.',
    },
  ];
  if (folder === 'graph') patterns.push({ regex: '^(?!\\.|node:|rxjs$|p-queue$)', message: 'Only rxjs and p-queue.' });
  return {
    files: [`src/${folder}/**`],
    rules: {
      'weir/folder-imports': ['error', allowed],
      '@typescript-eslint/no-restricted-imports': ['error', { patterns }],
    },
  };
});

export default defineConfig(
  { ignores: ['**/dist', 'coverage'] },
  { plugins: { weir } },
  js.configs.recommended,
  tseslint.configs.recommended,
  { rules: { 'no-undef': 'off', '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }] } },
  {
    files: ['src/**/*.ts'],
    extends: [tseslint.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  layers,
  { files: ['src/controllers/**/*.ts'], rules: { 'weir/no-direct-writes': 'error', 'weir/no-internal': 'error' } },
);
