import { execFileSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { expect, test } from 'vitest'

// Nothing is published, so whoever took these names on the public registry would be given the reader's keys.
const name = String.raw`(?:farebox|@farebox/[\w-]+)(?:@[\w.^~-]+)?(?![\w/-]|\.\w)`
const word = String.raw`[ \t]+[\w@/.=^~-]+`
const flags = String.raw`(?:[ \t]+-[\w=-]+)*`
const fetches = new RegExp(
  [
    String.raw`\b(?:npm|pnpm|yarn|bun|deno)(?:[ \t]+global)?${flags}[ \t]+(?:i|install|add|update)(?:${word})*?[ \t]+${name}`,
    String.raw`\b(?:npx|bunx|pnpx|(?:npm|pnpm|yarn)[ \t]+(?:exec|x|dlx))(?![ \t]+--no\b)${flags}[ \t]+(?:--package=)?${name}`,
    String.raw`["']npx["'][^\]]{0,60}\[(?:\s*["']-(?!-no\b)[\w-]+["'],)*\s*["']${name}`,
    String.raw`(?:\bnpm:|npmjs\.(?:com|org)/(?:package/)?|unpkg\.com/|esm\.sh/|jsdelivr\.net/npm/)${name}`,
    String.raw`\b[Ii]nstall \x60${name}\x60`,
  ].join('|'),
)

test.each([
  'npx farebox up',
  'npx -y farebox@latest mcp',
  'Run `npm i -g farebox`.',
  'npm install viem @farebox/sdk',
  'pnpm dlx farebox',
  '{ "command": "npx", "args": ["-y", "farebox", "mcp"] }',
  'https://esm.sh/@farebox/sdk',
  'Install `farebox` and `zod`',
])('%s would fetch from the registry', (text) => expect(text).toMatch(fetches))

test.each([
  'npx --no farebox up',
  'npm install ./farebox-0.1.0.tgz',
  'npm install git+file:///src/farebox',
  'farebox sell -- npx -y my-server',
])('%s would not', (text) => expect(text).not.toMatch(fetches))

test('no doc, page or message sends anyone to the public registry for these packages', () => {
  const files = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    encoding: 'utf8',
  })
    .split('\0')
    .filter((path) => /\.(?:md|tsx?|m?js|json)$/.test(path) && !/\.test\.ts$/.test(path) && existsSync(path))
  expect(files).toContain('README.md')
  const found = files.flatMap(
    (path) => fetches.exec(readFileSync(path, 'utf8'))?.map((text) => `${path}: ${text}`) ?? [],
  )
  expect(found).toEqual([])
})

test('the lock file names no registry, so each machine installs from its own', () => {
  expect(readFileSync('package-lock.json', 'utf8')).not.toContain('"resolved"')
})
