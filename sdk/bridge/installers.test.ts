import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { afterAll, expect, test } from 'vitest'
import { install } from './installers.ts'

const folder = fs.mkdtempSync(join(tmpdir(), 'farebox-install-'))
afterAll(() => fs.rmSync(folder, { recursive: true }))

const launch = {
  command: 'C:\\Program Files\\node.exe',
  args: ['/a b/$x/farebox.mjs', 'mcp'],
  env: { FAREBOX_HOME: '/h' },
}
const theirs = { theme: 'dark', mcpServers: { other: { command: 'other', env: { TOKEN: 't' } } } }
const both = { ...theirs, mcpServers: { ...theirs.mcpServers, farebox: launch } }
const pretty = JSON.stringify(theirs, null, 2)

function saved(content: string | Buffer) {
  const path = join(folder, `${crypto.randomUUID()}.json`)
  fs.writeFileSync(path, content, { mode: 0o600 })
  return path
}

test.each([
  ['indented', pretty, both],
  ['on one line', JSON.stringify(theirs), both],
  ['with a BOM and CRLF', `\uFEFF${pretty.replaceAll('\n', '\r\n')}`, both],
  ['as UTF-16', Buffer.from(`\uFEFF${pretty}`, 'utf16le'), both],
  ['empty', ' \n', { mcpServers: { farebox: launch } }],
  ['with no servers', '{"mcpServers":null,"a":1}', { mcpServers: { farebox: launch }, a: 1 }],
])('adds its entry to a config saved %s, once', (_name, content, expected) => {
  const path = saved(content)
  install(path, launch)
  install(path, launch)
  expect(JSON.parse(fs.readFileSync(path, 'utf8'))).toEqual(expected)
  expect(fs.statSync(path).mode & 0o777).toBe(0o600)
})

test('keeps comments, long numbers and the variables that the user added', () => {
  const path = saved(
    '{\n\t// mine\n\t"id": 12345678901234567890,\n\t"mcpServers": {"farebox": {"command": "old", "env": {"FAREBOX_PIN": "a"}},},\n}',
  )
  install(path, launch)
  const text = fs.readFileSync(path, 'utf8')
  expect(text).toContain('\t// mine\n\t"id": 12345678901234567890,')
  expect(parse(text).mcpServers.farebox).toEqual({ ...launch, env: { FAREBOX_PIN: 'a', FAREBOX_HOME: '/h' } })
})

test('makes the file and its folder, and writes through a symbolic link', () => {
  const [target, link] = [join(folder, 'new', 'mcp.json'), join(folder, 'link.json')]
  install(target, { ...launch, command: 'first' })
  fs.symlinkSync(target, link)
  install(link, launch)
  expect(fs.lstatSync(link).isSymbolicLink()).toBe(true)
  expect(JSON.parse(fs.readFileSync(target, 'utf8'))).toEqual({ mcpServers: { farebox: launch } })
})

test.each([
  ['{\n"a": 1\n"b": 2}', /CommaExpected on line 3/],
  ['[]', /no object/],
  ['{"mcpServers": []}', /no object/],
])('leaves %j untouched and says what is wrong', (content, message) => {
  const path = saved(content)
  expect(() => install(path, launch)).toThrow(message)
  expect(fs.readFileSync(path, 'utf8')).toBe(content)
})
