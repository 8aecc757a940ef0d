import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { temporaryHome } from '../buyer.ts'
import { follow } from './reader.ts'

function followText(markdown: string) {
  const page = join(temporaryHome(), 'page.md')
  writeFileSync(page, markdown)
  return follow(page, { localize: (text) => text })
}

const block = (language: string, text: string) => `~~~${language}\n${text}\n~~~\n`

test('a page is followed in one shell, past what it marks as not run', async () => {
  const skipped = `<!-- not run: it would fail -->\n${block('sh', 'false')}`
  const page =
    block('sh', 'export WORD=two') + skipped + block('console', '$ echo one $WORD three\none two …')
  await expect(followText(page)).resolves.toBeUndefined()
})

test.each([
  ['a command that fails', block('sh', 'false\ntrue'), /false\ntrue: expected/],
  ['other output', block('console', '$ echo one two\none'), /echo one two: expected/],
  ['a refusal that does not come', block('console', '$ true # fails'), /fails: expected/],
  ['a script that prints something else', block('ts', 'console.log(1) // → 2'), /example.mjs: expected/],
  ['a block that nothing runs', block('json', '{}'), /Nothing runs this json block/],
  ['a misspelt mark', `<!-- not ran: a slip -->\n${block('sh', 'true')}`, /no act "not ran"/],
  [
    'an address that is not its own',
    block('sh', 'echo https://market.example'),
    /only servers that it started/,
  ],
])('it fails on %s', async (_, page, failure) => {
  await expect(followText(page)).rejects.toThrow(failure)
})
