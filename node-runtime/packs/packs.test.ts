import { afterAll, expect, test } from 'vitest'
import { ToolError } from '../tools/tool.ts'
import { createJobPool, type JobPool } from './job-pool.ts'
import { packs } from './packs.ts'

const pool = createJobPool(50)
afterAll(() => pool.close())

async function call(
  name: string,
  args: Record<string, unknown>,
  on: JobPool = pool,
  signal = new AbortController().signal,
) {
  const tool = packs.flatMap((pack) => pack.tools(on)).find(({ definition }) => definition.name === name)
  const result = await tool?.call(args, { signal, progress() {} })
  return result?.content[0]?.text ?? ''
}

test('Markdown renders with raw HTML and script links made harmless', async () => {
  const html = await call('markdown_to_html', {
    markdown: '\ufeff# Hi\r\n\r\n<script>x</script>\n\n[a](javascript:x) ~~b~~',
  })
  expect(html).toContain('<h1>Hi</h1>')
  expect(html).toContain('&lt;script&gt;')
  expect(html).toContain('<a href="">a</a> <del>b</del>')
})

test('every tool works on the examples in its schema', async () => {
  for (const { definition } of packs.flatMap((pack) => pack.tools(pool))) {
    const { required = [], properties } = definition.inputSchema as {
      required?: string[]
      properties: Record<string, { examples: unknown[] }>
    }
    const args = Object.fromEntries(required.map((name) => [name, properties[name]?.examples[0]]))
    expect(await call(definition.name, args)).not.toBe('')
  }
})

test('HTML becomes Markdown without its scripts', async () => {
  const html = '<title>t</title><h1>Hi</h1><script>alert(1)</script><p>a <b>b</b></p>'
  expect(await call('html_to_markdown', { html })).toBe('# Hi\n\na **b**')
})

test('JSON is queried and converted', async () => {
  const json = '\ufeff{"people":[{"name":"A","age":31},{"name":"B","age":20}]}'
  expect(JSON.parse(await call('json_query', { json, query: 'people[?age > `30`].name' }))).toEqual(['A'])
  expect(await call('json_query', { json, query: 'constructor.constructor' })).toBe('null')
  expect(await call('json_to_yaml', { json: '{"a":[1]}' })).toBe('a:\n  - 1\n')
  expect(JSON.parse(await call('yaml_to_json', { yaml: 'a: no\r\n---\r\nb: 2\r\n' }))).toEqual([
    { a: 'no' },
    { b: 2 },
  ])
})

test('a diff applies back to give the new text', async () => {
  const [before, after] = ['a\nb\nc\n', 'a\nB\nc\nd\n']
  const patch = await call('diff_text', { before, after })
  expect(patch).toContain('-b\n+B\n')
  expect(await call('apply_patch', { text: before, patch })).toBe(after)
})

test('a table saved by a spreadsheet is summarized as a clean one is', async () => {
  const clean = await call('csv_summary', { csv: 'city,price\nOslo,0.1\nOslo,0.2\nRome,' })
  expect(
    await call('csv_summary', { csv: '\ufeffcity; price\r\nOslo;0.1\r\n"Oslo"; 0.2\r\nRome;\r\n\r\n' }),
  ).toBe(clean)
  expect(JSON.parse(clean)).toMatchObject({
    rows: 3,
    columns: [
      {
        name: 'city',
        type: 'text',
        distinct: 2,
        commonest: [
          { value: 'Oslo', count: 2 },
          { value: 'Rome', count: 1 },
        ],
      },
      { name: 'price', type: 'number', blank: 1, sum: 0.3, median: 0.15 },
    ],
  })
  expect(await call('csv_to_json', { csv: 'zip,n\n01234,"a,b"' })).toBe('[{"zip":"01234","n":"a,b"}]')
})

test('times follow daylight saving', async () => {
  const time = { time: '2030-07-01 09:30', from: 'America/New_York', to: 'Asia/Tokyo' }
  expect(await call('convert_time', time)).toBe('2030-07-01T22:30:00+09:00 Monday')
  const cron = { expression: '0 9 * * *', zone: 'Europe/Paris', after: '2030-03-30T00:00', count: 2 }
  expect(await call('cron_runs', cron)).toBe(
    '2030-03-30T09:00:00+01:00 Saturday\n2030-03-31T09:00:00+02:00 Sunday',
  )
})

test.each([
  ['json_query', { json: '{', query: 'a' }, /JSON/],
  ['json_query', { json: '{"id":12345678901234567890}', query: 'id' }, /too large to keep exactly/],
  ['yaml_to_json', { yaml: 'a: [' }, /line/],
  ['yaml_to_json', { yaml: 'a: !Ref b' }, /unknown tag.*line 1/],
  [
    'yaml_to_json',
    {
      yaml: [...'abcdefgh']
        .map((name, n) => `- &${name} [${`${n ? `*${'abcdefgh'[n - 1]}` : 1},`.repeat(9)}]`)
        .join('\n'),
    },
    /aliases repeat/,
  ],
  ['apply_patch', { text: 'x\n', patch: '@@ -1 +1 @@\n-a\n+b\n' }, /does not fit/],
  ['apply_patch', { text: 'x\n', patch: 'hello' }, /not a unified diff/],
  ['csv_to_json', { csv: 'a,b\n1,2\n1,2,3', delimiter: ',' }, /Too many fields.*row 2/],
  ['convert_time', { to: 'Mars/Base' }, /not a time zone/],
])('%s tells the buyer what is wrong with %j', async (name, args, message) => {
  const error = await call(name, args).catch((error) => error)
  expect(error).toBeInstanceOf(ToolError)
  expect(error.message).toMatch(message)
})

const lines = Array.from({ length: 100_000 }, (_, index) => index)
const endless = { before: lines.join('\n'), after: lines.toReversed().join('\n') }

test('other calls are served beside an endless input, which cancelling ends', async () => {
  const cancel = new AbortController()
  const stuck = call('diff_text', endless, pool, cancel.signal).catch((error) => error)
  expect(await call('json_to_yaml', { json: '1' })).toBe('1\n')
  cancel.abort()
  expect((await stuck).name).toBe('CancellationError')
})

test('an endless input is cut off at the time limit', async () => {
  const hasty = createJobPool(1)
  await expect(call('diff_text', endless, hasty)).rejects.toThrow('more than 1 seconds')
  await hasty.close()
})
