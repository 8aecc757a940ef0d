import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { afterAll, beforeEach, expect, test } from 'vitest'
import { checkAddress, checkUrl, GuardError } from './guard.ts'
import { guardedFetch } from './guarded-fetch.ts'
import { guardedPost } from './guarded-post.ts'

let connections = 0
const paths: string[] = []
const server = createServer(async (request, response) => {
  paths.push(request.url ?? '')
  if (request.url === '/redirect') response.writeHead(302, { location: '/target' }).end()
  else if (request.url === '/bomb')
    response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(Buffer.alloc(2e6)))
  else if (request.url === '/switch') response.writeHead(101, { connection: 'upgrade', upgrade: 'x' }).end()
  else if (request.url === '/drip') response.write('first')
  else if (request.url !== '/silent')
    response.end(`${request.method} ${request.headers.host} ${await text(request)}`)
})
server.on('connection', () => connections++).listen(0, '127.0.0.1')
await once(server, 'listening')
const { port } = server.address() as AddressInfo
const origin = `http://127.0.0.1:${port}`
const resolve = async () => ['127.0.0.1']
const hello = { headers: {}, body: 'héllo', signal: new AbortController().signal }

beforeEach(() => {
  connections = 0
  paths.length = 0
})
afterAll(() => server.close().closeAllConnections())

// These tables only judge text; nothing is resolved or dialled.
test.each([
  ...[
    '10.0.0.1',
    '172.16.0.1',
    '192.168.1.1',
    '169.254.0.1',
    '100.64.0.1',
    '0.0.0.0',
    '224.0.0.1',
    '198.18.0.1',
  ],
  ...['::', 'fe80::1', 'fd00::1', 'fec0::1', '::ffff:10.0.0.1', '::a00:1', '64:ff9b::a00:1', '2002:a00:1::'],
])('%s is not public, even on the local chain', (address) => {
  expect(() => checkAddress(address, 'https:', { allowLoopback: true })).toThrow('not public')
})

test.each(['93.184.215.14', '2606:2800:21f::1'])('%s is allowed over HTTPS alone', (address) => {
  expect(() => checkAddress(address, 'https:', { allowLoopback: false })).not.toThrow()
  expect(() => checkAddress(address, 'http:', { allowLoopback: true })).toThrow('not an https URL')
})

test.each([
  ...['https://2130706433', 'https://0x7f.1', 'https://[::1]', 'https://[::ffff:127.0.0.1]'],
  ...['http://seller.test', 'file:///notes', 'data:,x', 'https://user:secret@seller.test', 'seller'],
])('%s is refused as written', (url) => {
  expect(() => checkUrl(url, { allowLoopback: false })).toThrow(GuardError)
})

test('off the local chain, loopback is never dialled, by address or by name', async () => {
  const guard = { allowLoopback: false, resolve }
  for (const host of ['127.0.0.1', 'seller.test']) {
    await expect(guardedFetch(guard)(`https://${host}:${port}`)).rejects.toThrow('not public')
    await expect(guardedPost(guard)(`https://${host}:${port}`, hello)).rejects.toThrow('not public')
  }
  expect(connections).toBe(0)
})

test('it connects to the address that it checked, resolving once', async () => {
  let lookups = 0
  const fetcher = guardedFetch({ allowLoopback: true, resolve: () => resolve().finally(() => lookups++) })
  const response = await fetcher(new Request(`http://seller.test:${port}`, { method: 'POST', body: 'hello' }))
  expect(await response.text()).toBe(`POST seller.test:${port} hello`)
  expect(lookups).toBe(1)
})

test('a redirect is refused, not followed', async () => {
  await expect(
    guardedFetch({ allowLoopback: true })(`${origin}/redirect`, { redirect: 'follow' }),
  ).rejects.toThrow('redirects')
  expect(paths).toEqual(['/redirect'])
})

test('the size limit counts decompressed bytes', async () => {
  const response = await guardedFetch({ allowLoopback: true, maxBytes: 100_000 })(`${origin}/bomb`)
  await expect(response.arrayBuffer()).rejects.toThrow('larger than 100000 bytes')
})

test.each(['/silent', '/drip'])('the time limit ends %s', async (path) => {
  const fetcher = guardedFetch({ allowLoopback: true, timeoutMs: 300 })
  await expect(fetcher(origin + path).then((response) => response.text())).rejects.toThrow(
    'took more than 0.3 s',
  )
})

test('a body streams, and the caller can abort it', async () => {
  const caller = new AbortController()
  const response = await guardedFetch({ allowLoopback: true })(`${origin}/drip`, { signal: caller.signal })
  const reader = response.body?.getReader()
  expect(new TextDecoder().decode((await reader?.read())?.value)).toBe('first')
  caller.abort(new Error('enough'))
  await expect(reader?.read()).rejects.toThrow('enough')
})

test('posts share a connection to the address that was checked, and follow no redirect', async () => {
  const post = guardedPost({ allowLoopback: true, resolve })
  const first = await post(`http://seller.test:${port}`, hello)
  expect(await text(first.body)).toBe(`POST seller.test:${port} héllo`)
  const second = await post(`http://seller.test:${port}/redirect`, hello)
  expect([second.status, await text(second.body), paths, connections]).toEqual([
    302,
    '',
    ['/', '/redirect'],
    1,
  ])
})

test('a post ends when it is aborted, or answered in another protocol', async () => {
  const post = guardedPost({ allowLoopback: true })
  const caller = new AbortController()
  const { body } = await post(`${origin}/drip`, { ...hello, signal: caller.signal })
  caller.abort()
  await expect(text(body)).rejects.toThrow('aborted')
  await expect(post(`${origin}/switch`, hello)).rejects.toThrow('switched protocols')
})

test('a post to an https URL speaks TLS', async () => {
  const post = guardedPost({ allowLoopback: true, resolve })
  await expect(post(`https://seller.test:${port}`, hello)).rejects.toThrow(/SSL/)
  expect(paths).toEqual([])
})
