import { expect, test } from 'vitest'
import { limited } from './request-limits.ts'

const url = 'https://market.example/api'
const post = (body: BodyInit) => new Request(url, { method: 'POST', body, duplex: 'half' } as RequestInit)
const echo = async (request: Request) => new Response(await request.text())
const stalled = (bytes: number) =>
  new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(bytes)) })
const nested = (levels: number) => `${'['.repeat(levels)}${']'.repeat(levels)}`

test('a body within the limits reaches the handler whole, JSON or not', async () => {
  for (const body of [nested(128), 'a=1&b=é', 'x'.repeat(2 * 1024 * 1024)]) {
    expect((await (await limited(echo)(post(body))).text()) === body).toBe(true)
  }
})

test.each([
  [
    'of no stated length that never ends',
    new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(4096)) }),
    413,
    30,
  ],
  ['nested too deeply', nested(129), 400, 30],
  ['that stalls', stalled(1), 408, 0.05],
])('a body %s is refused', async (_case, body, status, bodySeconds) => {
  const response = await limited(echo, { bodySeconds })(post(body))
  expect([response.status, await response.json()]).toEqual([
    status,
    { error: expect.stringMatching(/^A request/) },
  ])
})

test('stalled uploads fill a bounded room, and keep no small request out', async () => {
  const route = limited(echo, { bodySeconds: 1, atOnce: 1 })
  const uploads = Array.from({ length: 70 }, () => route(post(stalled(2_000_000))))
  expect((await route(post('{}'))).status).toBe(200)
  const statuses = (await Promise.all(uploads)).map(({ status }) => status)
  expect(new Set(statuses)).toEqual(new Set([408, 429]))
})

test('a route works on only so many requests at once', async () => {
  const waiting: ((response: Response) => void)[] = []
  const route = limited(() => new Promise<Response>((resolve) => waiting.push(resolve)), { atOnce: 2 })
  const answers = [1, 2, 3].map(() => route(new Request(url)))
  expect((await answers[2]).status).toBe(429)
  for (const answer of waiting) answer(new Response())
  expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([200, 200, 429])
})
