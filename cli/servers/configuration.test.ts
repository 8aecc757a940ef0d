import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { nodeVariables } from '../../node-runtime/variables.ts'
import { serverVariables } from '../../server/environment.ts'
import { packageRoot } from '../stack/package-root.ts'

const read = (path: string) => readFileSync(join(packageRoot, path), 'utf8')
const page = read('docs/configuration.md')

/** Each variable in a section's table, with its second column. */
function tableUnder(heading: string) {
  const section = page.split(/^## /m).find((text) => text.startsWith(heading)) ?? ''
  return Object.fromEntries(
    [...section.matchAll(/^\| `([A-Z_]+)` \| `?(.*?)`? \|/gm)].map(([, name, cell]) => [name, cell]),
  )
}

test("the page gives each of the server's variables, with its default", () => {
  const defaults = Object.entries(serverVariables.shape).map(([name, schema]) => {
    const { success, data } = schema.safeParse(undefined)
    return [name, success ? String(data ?? 'none') : 'needed']
  })
  expect(tableUnder('The server')).toEqual({
    ...Object.fromEntries(defaults),
    FAREBOX_RPC: "the deployment's",
  })
})

test("it gives each of a node's", () => {
  expect(Object.keys(tableUnder('A node')).sort()).toEqual(Object.keys(nodeVariables.shape).sort())
})

test('it names just the variables that the product does', () => {
  const namesIn = (text: string) => new Set(text.match(/FAREBOX_[A-Z_]*[A-Z]/g))
  const sources = ['cli', 'sdk', 'server', 'node-runtime'].flatMap((folder) =>
    readdirSync(join(packageRoot, folder), { recursive: true, encoding: 'utf8' })
      .filter((path) => /(?<!\.test|\.d)\.ts$/.test(path) && !/node_modules|generated/.test(path))
      .map((path) => read(join(folder, path))),
  )
  // Two are prefixes, and the build's folder is for those who work on Farebox.
  const others = ['FAREBOX_WEB', 'FAREBOX_WORKER', 'FAREBOX_WEB_DIST']
  expect(new Set([...namesIn(sources.join()), ...others])).toEqual(new Set([...namesIn(page), ...others]))
})
