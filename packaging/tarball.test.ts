import { spawnSync } from 'node:child_process'
import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { isBuiltin } from 'node:module'
import { join } from 'node:path'
import { build } from 'esbuild'
import { beforeAll, expect, test } from 'vitest'
import { packageRoot } from '../cli/stack/package-root.ts'
import manifest from '../package.json' with { type: 'json' }
import { expectStackToWork } from './installed-stack.ts'
import { install, pack, run, scratchFolder, typeErrors } from './project.ts'

const folder = scratchFolder()
const project = join(folder, 'project')
const installed = join(project, 'node_modules/farebox')
let tarball: Awaited<ReturnType<typeof pack>>

beforeAll(async () => {
  tarball = await pack('.', folder)
  await install(project, tarball.file)
})

function filesWith(pattern: RegExp | string): string[] {
  return tarball.paths.filter((path) => {
    const text = readFileSync(join(installed, path), 'latin1')
    return typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text)
  })
}

test('the tarball holds builds, migrations and the manual, and no more', () => {
  const wanted = [
    /^(?:package\.json|next\.config\.js|LICENSE|README\.md|CHANGELOG\.md)$/,
    /^(?:bin|dist\/cli|dist\/bridge)\/[^/]+\.m?js$/,
    /^dist\/types\/.+\.d\.ts$/,
    /^\.next\/(?:BUILD_ID|[\w-]+\.json|(?:server|static)\/.+(?<!\.map|\.nft\.json))$/,
    /^prisma\/migrations\//,
    /^docs\/.+\.(?:md|png|svg)$/,
  ]
  expect(tarball.paths.filter((path) => !wanted.some((pattern) => pattern.test(path)))).toEqual([])
  expect(statSync(tarball.file).size).toBeLessThan(12_000_000)
})

test('it holds no path of this machine, and none of the keys that Next makes for a build', () => {
  expect(filesWith(packageRoot.slice(0, -1))).toEqual([])
  const keys = ['.previewinfo', '.rscinfo']
    .flatMap((name) =>
      Object.values(JSON.parse(readFileSync(join(packageRoot, '.next/cache', name), 'utf8'))),
    )
    .filter((value) => typeof value === 'string')
  expect(keys).toHaveLength(4)
  expect(keys.flatMap(filesWith)).toEqual([])
  expect(filesWith(/-----BEGIN [A-Z ]*PRIVATE KEY-----\s*[\w+/]{40}/)).toEqual([])
})

test('each command imports only packages that are installed with it', async () => {
  const { metafile } = await build({
    entryPoints: [join(installed, 'dist/cli/*.js')],
    outdir: folder,
    write: false,
    bundle: true,
    splitting: true,
    format: 'esm',
    packages: 'external',
    metafile: true,
    logLevel: 'silent',
  })
  const packages = Object.values(metafile.inputs)
    .flatMap(({ imports }) => imports.filter(({ external, path }) => external && !isBuiltin(path)))
    .map(({ path }) => /^(?:@[^/]+\/)?[^/]+/.exec(path)?.[0])
  expect(packages).toContain('lmdb')
  expect(Object.keys(manifest.dependencies)).toEqual(expect.arrayContaining([...new Set(packages)]))
})

test.each(['nodenext', 'bundler'])('farebox/node has types under %s resolution', async (resolution) => {
  const source = `
    import { defineTool, startNode } from 'farebox/node'
    import * as z from 'zod'
    const input = z.object({ text: z.string() })
    const shout = defineTool({ name: 'shout', description: '', input, run: ({ text }) => text.toUpperCase() })
    // @ts-expect-error The input has no such field.
    defineTool({ name: 'count', description: '', input, run: ({ count }) => count })
    const node = await startNode({ services: [{ id: 1n, tools: [shout] }], folder: 'data', token: '', port: 0 })
    // @ts-expect-error It is a string.
    node.url satisfies number`
  expect(await typeErrors(project, source, 'farebox', resolution)).toEqual([])
})

test('farebox/node runs a tool', async () => {
  const source = `
    import { demoTools, createLogger, startNode } from 'farebox/node'
    const services = [{ id: 1n, tools: demoTools, endpoint: 'https://tools.example/mcp' }]
    const options = { folder: '../node', token: 'a-token-for-the-tests', log: createLogger('silent') }
    const node = await startNode({ ...options, services, host: '127.0.0.1', port: 0 })
    const params = { name: 'wordcount', arguments: { text: 'one two' } }
    const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params })
    console.log((await (await fetch(node.url + '/mcp', { method: 'POST', body })).json()).result.content[0].text)
    await node.close()`
  writeFileSync(join(project, 'tool.js'), source)
  expect(await run(project, process.execPath, 'tool.js')).toBe('2\n')
})

test('it serves the marketplace and paid calls from its data folder alone', () => expectStackToWork(project))

test('and does so on Node 24', async ({ skip }) => {
  skip(
    spawnSync('micromamba', ['--version']).status !== 0,
    'micromamba, which fetches Node 24, is not on PATH',
  )
  const prefix = join(folder, 'node-24')
  await run(
    folder,
    'micromamba',
    'create',
    '-y',
    '-p',
    prefix,
    '--override-channels',
    '-c',
    'conda-forge',
    'nodejs=24',
  )
  const node = join(prefix, 'bin/node')
  expect(await run(folder, node, '--version')).toMatch(/^v24\./)
  await expectStackToWork(project, node)
})
