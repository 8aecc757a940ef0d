import { execFile } from 'node:child_process'
import fs from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { promisify } from 'node:util'
import Slugger from 'github-slugger'
import { describe, expect, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { temporaryHome } from '../buyer.ts'
import { rehearseScript } from '../rehearsal.ts'
import { type Block, isScript, pages, sourceOf, stepsOf, tokensOf } from './page.ts'
import { sdkEntries } from './reader.ts'

const blocksOf = (page: string) => stepsOf(page).filter((step): step is Block => 'language' in step)

const linksOf = (page: string) =>
  tokensOf(page).flatMap((token) =>
    (token.type === 'link' || token.type === 'image') && !/^https?:/.test(token.href) ? [token.href] : [],
  )

function leadsSomewhere(href: string, from: string): boolean {
  const [path, anchor] = href.split('#')
  const target = path ? join(dirname(from), path) : from
  if (!fs.existsSync(target)) return false
  const slugger = new Slugger()
  return (
    !anchor ||
    tokensOf(target).some((token) => token.type === 'heading' && slugger.slug(token.text) === anchor)
  )
}

describe.each(pages)('%s', (page) => {
  test('links to files and headings that exist', () => {
    expect(linksOf(page).filter((href) => !leadsSomewhere(href, page))).toEqual([])
  })

  test('names scripts and source files that exist', () => {
    const text = fs.readFileSync(page, 'utf8')
    const scripts = [...text.matchAll(/npm run (?:-s )?([\w:-]+)/g)].map(([, name]) => name)
    expect(scripts.filter((name) => !(name in manifest.scripts))).toEqual([])
    const paths =
      text.match(
        /(?<=`)(?:app|bench|cli|contracts|e2e|node-runtime|prisma|scripts|sdk|server|test)\/[\w./-]+(?=`)/g,
      ) ?? []
    expect(paths.filter((path) => !fs.existsSync(path))).toEqual([])
  })

  test('uses each file that it shows, and checks what each script prints', () => {
    const steps = stepsOf(page)
    const idle = steps.filter((step, index) => {
      if (!('language' in step) || 'not run' in step) return false
      const later = steps.slice(index + 1).filter((other) => !('not run' in other))
      if (step.file) return !later.some(({ text }) => text.includes(step.file))
      return isScript(step) && !step.text.includes('// → ')
    })
    expect(idle).toEqual([])
  })

  test('says why a block is not run, and its commands still parse', () => {
    const skipped = blocksOf(page).filter((block) => 'not run' in block)
    expect(skipped.filter((block) => block['not run'].split(' ').length < 3)).toEqual([])
    const scripts = skipped.filter(({ language }) => language === 'sh').map(({ text }) => text)
    expect(rehearseScript(scripts.join('\n')).filter(({ ran }) => !ran)).toEqual([])
  })
})

test('the README lists every page', () => {
  const listed = linksOf('README.md').map((href) => href.split('#')[0])
  expect(pages.filter((page) => page.startsWith('docs/') && !listed.includes(page))).toEqual([])
})

test('the pages that the source points to exist', async () => {
  const pattern = [
    '-ohE',
    String.raw`\bdocs/[a-z0-9-]+\.md(#[a-z0-9-]+)?`,
    '--exclude-dir=node_modules',
    '--exclude=*.test.ts',
  ]
  const { stdout } = await promisify(execFile)('grep', [
    '-r',
    ...pattern,
    'app',
    'cli',
    'node-runtime',
    'sdk',
    'server',
  ])
  expect(
    stdout
      .trim()
      .split('\n')
      .filter((href) => !leadsSomewhere(href, 'README.md')),
  ).toEqual([])
})

test('the TypeScript examples compile', { timeout: 240_000 }, async () => {
  const folder = temporaryHome()
  fs.symlinkSync(resolve('node_modules'), join(folder, 'node_modules'))
  const files = pages.flatMap((page) =>
    blocksOf(page)
      .filter(({ language }) => language === 'ts')
      .map((block, index) => {
        const file = `${page.replaceAll('/', '-')}-${index + 1}.mts`
        fs.writeFileSync(join(folder, file), sourceOf(block))
        return file
      }),
  )
  const paths = Object.fromEntries(Object.entries(sdkEntries).map(([name, path]) => [name, [path]]))
  const config = {
    extends: resolve('tsconfig.json'),
    compilerOptions: { paths, incremental: false },
    include: [],
    files,
  }
  fs.writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config))
  const compiled = await promisify(execFile)('node_modules/.bin/tsc', ['-p', folder]).catch(
    (failure) => failure,
  )
  expect(compiled.stdout + compiled.stderr).toBe('')
  expect(files.length).toBeGreaterThan(0)
})
