import type { Journal } from '../sdk/client/journal.ts'

function same(actual: unknown, expected: unknown) {
  const [got, wanted] = [JSON.stringify(actual), JSON.stringify(expected)]
  if (got !== wanted) throw new Error(`Expected ${wanted}, got ${got}`)
}

/** What every journal does. `open` gives another handle on the same storage. It runs in a browser too. */
export const journalBehaviour: Record<string, (open: () => Journal) => Promise<void>> = {
  async 'shows one handle what another stored'(open) {
    const value = { text: 'line\nbreak "é" 😀 \u2028', list: [1, null, true] }
    same(await open().update('a', () => value), value)
    await open().flush()
    same(await open().get('a'), value)
    same(await open().get('b'), undefined)
  },
  async 'lists by prefix, which is text and no pattern'(open) {
    const journal = open()
    for (const key of ['s/1', 's/2', 's', 't/1', '%/1']) await journal.update(key, () => key)
    same((await open().list('s/')).sort(), [
      ['s/1', 's/1'],
      ['s/2', 's/2'],
    ])
    same(await open().list('%'), [['%/1', '%/1']])
  },
  async 'deletes an entry'(open) {
    const [one, other] = [open(), open()]
    await one.update('a', () => 1)
    same(await other.get('a'), 1)
    await one.update('a', () => undefined)
    same(await other.list(''), [])
  },
  async 'stores nothing when the change throws'(open) {
    const journal = open()
    await journal.update('a', () => 1)
    const thrown = await journal
      .update('a', () => {
        throw new Error('no')
      })
      .catch((error) => error.message)
    same([thrown, await journal.get('a')], ['no', 1])
  },
  async 'loses none of many updates made at once'(open) {
    const handles = [open(), open(), open()]
    const seen = await Promise.all(
      handles.flatMap((journal) =>
        Array.from({ length: 30 }, () => journal.update('n', (n) => Number(n ?? 0) + 1)),
      ),
    )
    same([new Set(seen).size, await open().get('n')], [90, 90])
  },
  async 'holds a value of several megabytes'(open) {
    await open().update('big', () => 'é'.repeat(3_000_000))
    await open().update('after', () => 1)
    same([String(await open().get('big')).length, await open().get('after')], [3_000_000, 1])
  },
}
