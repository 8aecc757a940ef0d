import type { BuildOptions, Plugin } from 'esbuild'

/** Libraries that take zod's whole namespace would bring its fifty languages. Its English is imported apart. */
const englishZod: Plugin = {
  name: 'english-zod',
  setup(bundler) {
    bundler.onLoad({ filter: /[\\/]zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: "export { default as en } from './en.js'",
    }))
  },
}

/** What the builds for Node share. Much of a command's start-up is V8 reading its text, so that is kept short. */
export function forNode(...plugins: Plugin[]): BuildOptions {
  return {
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    // Some CommonJS builds load their parts in ways that a bundler can't follow.
    mainFields: ['module', 'main'],
    minifyWhitespace: true,
    minifySyntax: true,
    // Node prints the whole line of an uncaught error.
    lineLimit: 200,
    legalComments: 'eof',
    // Bundled CommonJS libraries still require Node's own modules.
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
    },
    plugins: [englishZod, ...plugins],
    logLevel: 'warning',
  }
}
