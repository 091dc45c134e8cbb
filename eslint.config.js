import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const toolkit = ['graph', 'kube', 'runtime'];
const rules = ['types', 'formats', 'slices', 'olm', 'cloudevents'];

/** What each folder of `src` may import. `index` is the toolkit's public API, the controller's only way to the toolkit. */
const arrows = {
  types: [],
  formats: ['types'],
  graph: [],
  kube: ['types', 'graph'],
  runtime: ['types', 'formats', 'graph', 'kube'],
  slices: ['types', 'formats'],
  olm: ['types', 'formats', 'slices'],
  cloudevents: ['types', 'graph'],
  observers: ['index', ...rules],
  controllers: ['index', ...rules, 'observers'],
  testing: ['types', 'graph', 'kube'],
  cli: ['index', ...rules, ...toolkit, 'observers', 'controllers', 'testing'],
};

const layers = Object.entries(arrows).map(([folder, allowed]) => {
  const others = ['index', ...Object.keys(arrows)].filter((other) => other !== folder && !allowed.includes(other));
  const patterns = [
    {
      regex: `^(\\.\\./)+(${others.join('|')})(/|\\.js$)`,
      message: `src/${folder} may import ${allowed.join(', ') || 'no other folder'}.`,
    },
    {
      regex: '^@kubernetes/client-node$',
      allowTypeImports: true,
      message: 'Loading all of client-node costs 73 MB. Import its types only.',
    },
  ];
  if (folder === 'graph') patterns.push({ regex: '^(?!\\.|node:|rxjs$|p-queue$)', message: 'Only rxjs and p-queue.' });
  return {
    files: [`src/${folder}/**`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
});

export default defineConfig(
  { ignores: ['**/dist', 'coverage'] },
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
);
