import fc from 'fast-check'
import { expect, it } from 'vitest'
import * as JsonStream from './JsonStream.ts'

async function read(...chunks: string[]) {
  const entries = []
  for await (const entry of JsonStream.objects(chunks)) entries.push(entry)
  return entries
}

it('gives the same objects however they are laid out, and wherever the text is cut', async () => {
  const text = fc.string({ unit: fc.constantFrom(...'{}[]"\\\n,a') })
  const values = fc.array(fc.record({ text, nested: fc.array(fc.record({ text })) }), {
    minLength: 1,
    maxLength: 4,
  })
  const layouts = [
    (all: object[]) => all.map((each) => `${JSON.stringify(each)}\n`).join(''),
    (all: object[]) =>
      all
        .map((each) => JSON.stringify(each, null, '\t'))
        .join('\n')
        .replaceAll('\n', '\r\n'),
    (all: object[]) => `\uFEFF${JSON.stringify(all, null, 2)}`,
  ]
  const property = fc.asyncProperty(
    values,
    fc.constantFrom(...layouts),
    fc.integer({ min: 1, max: 50 }),
    async (all, layout, size) => {
      const chunks = layout(all).match(new RegExp(`.{1,${size}}`, 'gs')) ?? []
      expect((await read(...chunks)).map(({ value }) => value)).toEqual(all)
    },
  )
  await fc.assert(property, { seed: 7, numRuns: 300 })
})

it.each([
  ['{}\n{"a":1', 'Line 2 cannot be read: the file is cut short'],
  ['[{},\n{}', 'the file is cut short'],
  ['{}\n{"a":"b\n{}', 'Line 2 cannot be read: a string is cut short'],
  ['{}\n\n{"a":1,}', 'Line 3 cannot be read: the object is not valid JSON'],
  ['{“a”:1}', 'curly quotes'],
  ['null', 'expected a JSON object'],
  [' \n', 'The file is empty'],
])('says what is wrong with %j', async (text, message) => {
  await expect(read(text)).rejects.toThrow(message)
})
