import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll } from 'vitest'
import { packageRoot } from '../cli/stack/package-root.ts'

/** As in a user's shell: without what `npm run` and vitest add, which would lead back to the checkout. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(?:npm_(?!config_)|NODE_(?:ENV|PATH)$)/.test(name)),
  ),
  npm_config_prefer_offline: 'true',
}

/** Gives a program's stdout. A failure carries all that it printed. */
export async function run(cwd: string, command: string, ...args: string[]): Promise<string> {
  const { stdout } = await promisify(execFile)(command, args, { cwd, env, maxBuffer: 2 ** 26 }).catch(
    (error) => Promise.reject(new Error(`${error.message}\n${error.stdout}`)),
  )
  return stdout
}

/** A private folder outside the checkout, with a space in its name, that lasts as long as the test file. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'farebox install '))
  afterAll(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

/** Runs `npm pack` in the checkout, and gives the tarball and the paths in it. */
export async function pack(what: string, destination: string): Promise<{ file: string; paths: string[] }> {
  const printed = await run(packageRoot, 'npm', 'pack', what, '--json', '--pack-destination', destination)
  const [{ filename, files }] = JSON.parse(printed)
  return { file: join(destination, filename), paths: files.map(({ path }: { path: string }) => path) }
}

/** A plain `npm install` in a new, empty project. */
export async function install(project: string, ...specs: string[]): Promise<void> {
  mkdirSync(project)
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }')
  await run(project, 'npm', 'install', ...specs)
}

/** Checks a module's types as its project would, and gives the errors that are in it or in `ours`. */
export async function typeErrors(project: string, source: string, ours: string, resolution: string) {
  const compilerOptions = {
    module: resolution === 'bundler' ? 'esnext' : resolution,
    moduleResolution: resolution,
    target: 'es2022',
    strict: true,
    noEmit: true,
    types: ['node'],
    typeRoots: [join(packageRoot, 'node_modules/@types')],
  }
  writeFileSync(join(project, 'typed.ts'), source)
  writeFileSync(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions, files: ['typed.ts'] }))
  const tsc = join(packageRoot, 'node_modules/typescript/bin/tsc')
  const printed = await run(project, process.execPath, tsc).catch((error: Error) => {
    if (!error.message.includes('): error TS')) throw error
    return error.message
  })
  // Other libraries' declarations are their own affair.
  return printed
    .split('\n')
    .filter((line) => line.includes('error TS'))
    .filter((line) => !line.startsWith('node_modules/') || line.startsWith(`node_modules/${ours}/`))
}
