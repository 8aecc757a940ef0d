import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { build } from 'esbuild'
import { expect } from 'vitest'
import { type Block, isScript, sourceOf, stepsOf } from './page.ts'
import { openTerminal } from './terminal.ts'

export const sdkEntries = {
  '@farebox/sdk': resolve('sdk/index.ts'),
  '@farebox/sdk/node': resolve('sdk/node.ts'),
}

export const searchPath = [resolve('bin'), dirname(process.execPath), process.env.PATH].join(':')

/** A URL off this machine, or a preset that stands for one. */
const elsewhere = /(?:http|ws)s?:\/\/(?!127\.0\.0\.1:\d{4,5})|--chain\b/

export interface Reader {
  /** The working folder, which is the reader's home too. */
  folder: string
  terminal: ReturnType<typeof openTerminal>
}

export interface Reading {
  /** Puts the tests' own addresses in place of the page's. */
  localize(text: string): string
  /** What `<!-- name: text -->` does. */
  acts?: Record<string, (text: string, reader: Reader) => unknown>
  /** Links to put in the working folder. */
  links?: Record<string, string>
}

/** Does all that a page says, in order, as a new user who has the built `farebox` on their PATH. */
export async function follow(page: string, { localize, acts, links }: Reading): Promise<void> {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'farebox-manual-')))
  const folder = join(root, 'my work')
  const linked = {
    '../node_modules': resolve('node_modules'),
    bin: resolve('bin'),
    'node_modules/farebox': resolve('.'),
    examples: resolve('examples'),
    ...links,
  }
  for (const [link, target] of Object.entries(linked)) {
    fs.mkdirSync(dirname(join(folder, link)), { recursive: true })
    fs.symlinkSync(target, join(folder, link))
  }
  const terminal = openTerminal(folder, { PATH: searchPath, HOME: folder, npm_config_offline: 'true' })
  const known: Reading['acts'] = { ...acts, stop: terminal.stop }
  try {
    for (const step of stepsOf(page)) {
      if ('not run' in step) continue
      const text = localize(step.text)
      expect(text, 'A test dials only servers that it started').not.toMatch(elsewhere)
      if ('act' in step) {
        const act = known[step.act] ?? expect.unreachable(`There is no act "${step.act}"`)
        await act(text, { folder, terminal })
      } else await perform({ ...step, text }, { folder, terminal })
    }
  } finally {
    await terminal.stop()
    fs.rmSync(root, { recursive: true })
  }
}

async function perform(block: Block, { folder, terminal }: Reader): Promise<void> {
  const { language, text, file, serves } = block
  async function run(command: string, output: RegExp, fails = false) {
    const ran = await terminal.run(command)
    expect(ran, command).toEqual({ code: fails ? 1 : 0, output: expect.stringMatching(output) })
  }
  if (file) fs.writeFileSync(join(folder, file), `${text}\n`)
  else if (isScript(block)) {
    const stdin = { contents: sourceOf(block), loader: 'ts', resolveDir: folder } as const
    const outfile = join(folder, 'example.mjs')
    await build({
      stdin,
      outfile,
      alias: sdkEntries,
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
    })
    const printed = [...text.matchAll(/\/\/ → (.*)/g)].map(([, line]) => line)
    await run('node example.mjs', patternOf(printed.join('\n')))
  } else if (language === 'console') {
    for (const entry of text.split(/^\$ /m).slice(1)) {
      const [, command = '', output = ''] = /^((?:.*\\\n)*.*)\n?([\s\S]*)/.exec(entry) ?? []
      if (serves && text.endsWith(entry)) await terminal.serve(command, patternOf(`${output}…`))
      else await run(command, patternOf(output), command.endsWith('# fails'))
    }
  } else if (language === 'sh')
    await (serves ? terminal.serve(text, patternOf(`…${serves}…`)) : run(text, /^/))
  else expect.unreachable(`Nothing runs this ${language} block. Mark it "file" or "not run":\n${text}`)
}

/** Matches the whole output. `…` stands for any text, and spacing is free, so that a page can lay out JSON. */
export function patternOf(shown: string): RegExp {
  const words = shown.match(/[\p{L}\d]+|\S/gu) ?? []
  const parts = words.map((word) =>
    word === '…' ? '[\\s\\S]*?' : word.replace(/[$()*+.?[\\\]^{|}]/, '\\$&'),
  )
  return new RegExp(`^\\s*${parts.join('\\s*')}\\s*$`)
}
