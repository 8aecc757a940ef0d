import { pathToFileURL } from 'node:url'
import { load } from 'js-yaml'
import { afterAll, expect, onTestFinished, test } from 'vitest'
import { guardedFetch } from '../../../sdk/system/guarded-fetch.ts'
import { libraryFile, libraryKey, startLibrary } from '../../../test/upstreams/library.ts'
import { createLogger, type OpenApiUpstreamOptions, openApiUpstream } from '../../index.ts'

const library = await startLibrary()
afterAll(library.stop)
const yaml = library.documents.get('/openapi.yaml') as string
const context = { signal: new AbortController().signal, progress() {} }
const credentials = { apiKey: libraryKey, bearer: 'token-1234', basic: 'ann:sesame-77' }
const key = `api_key=${encodeURIComponent(libraryKey)}`

async function open(document: string | object = yaml, options: Partial<OpenApiUpstreamOptions> = {}) {
  const text = typeof document === 'string' ? document : JSON.stringify({ openapi: '3.1.0', ...document })
  library.documents.set('/doc', text)
  const fetch = guardedFetch({ allowLoopback: true, resolve: async () => ['127.0.0.1'] })
  const secrets = typeof document === 'string' ? { credentials } : {}
  const upstream = openApiUpstream({
    url: `${library.url}/doc`,
    ...secrets,
    fetch,
    log: createLogger('silent'),
    ...options,
  })
  onTestFinished(() => upstream.close())
  await upstream.ready
  const call = async (name: string, args = {}) => upstream.only([name])()[0].call(args, context)
  return { upstream, call, definitions: upstream.tools.map(({ definition }) => definition) }
}

const posting = (schema: object) => ({
  post: { requestBody: { content: { 'application/json': { schema } } } },
})

test('each operation is a tool with a self-contained schema', async () => {
  const { definitions } = await open()
  expect(definitions.map(({ name }) => name).join()).toBe(
    'listBooks,addBook,exportBooks,getBook,get_books_by_id_cover,lend',
  )
  const book = {
    type: 'object',
    required: ['title'],
    properties: {
      title: { type: 'string' },
      published: { type: ['string', 'null'], examples: ['1922-02-02'] },
      sequel: { $ref: '#/$defs/Book' },
    },
  }
  expect(definitions[1].inputSchema).toEqual({
    type: 'object',
    properties: { body: book },
    required: ['body'],
    additionalProperties: false,
    $defs: { Book: book },
  })
  expect(definitions[0].inputSchema).toHaveProperty('properties.limit', {
    type: 'integer',
    exclusiveMinimum: 0,
    examples: [5],
  })
})

test('parameters go out in their styles, under each kind of authentication', async () => {
  const { call } = await open()
  await call('listBooks', {
    limit: 2,
    tag: ['a&b', 'é'],
    ids: [1, 2],
    filter: { year: 1922 },
    'X-Trace': 't',
  })
  await call('addBook', { body: { title: 'Ulysses' } })
  await call('lend', { body: { days: 7, to: { name: 'A B' } } })
  expect(library.requests.slice(-3)).toMatchObject([
    {
      url: `/v1/books?${key}&limit=2&tag=a%26b&tag=%C3%A9&ids=1%7C2&filter%5Byear%5D=1922`,
      headers: { 'x-trace': 't' },
    },
    {
      method: 'POST',
      url: '/v1/books',
      body: '{"title":"Ulysses"}',
      headers: { authorization: 'Bearer token-1234' },
    },
    { body: 'days=7&to%5Bname%5D=A%20B', headers: { authorization: `Basic ${btoa('ann:sesame-77')}` } },
  ])
  expect((await call('get_books_by_id_cover', { id: 'a?b#c' })).content).toEqual([
    { type: 'image', data: btoa('png'), mimeType: 'image/png' },
  ])
  expect(library.requests.at(-1)?.url).toBe(`/v1/books/a%3Fb%23c/cover?${key}`)
})

test.each([
  ['getBook', { id: '..' }, /may not be/],
  ['getBook', { id: '' }, /may not be empty/],
  ['getBook', { id: '1/cover' }, /slash/],
  ['getBook', { id: '%2e%2e%2floans' }, /slash/],
  ['getBook', { id: 'export' }, /another operation/],
  ['getBook', {}, /id: it is required/],
  ['listBooks', { 'X-Trace': 'a\r\nAuthorization: b' }, /printable ASCII/],
  ['listBooks', { api_key: 'mine' }, /no such argument/],
  ['listBooks', { extra: { 'API.KEY[]': 'mine' } }, /may not set/],
])('an argument stays a value: %s %j', async (name, args, message) => {
  const { call } = await open()
  const before = library.requests.length
  await expect(call(name, args)).rejects.toThrow(message)
  expect(library.requests).toHaveLength(before)
})

test('a multipart body carries files as their bytes, however its schema names them', async () => {
  const binary = { type: 'string', format: 'binary' }
  const files = {
    cover: binary,
    pages: { type: 'array', items: { $ref: '#/file' } },
    errata: { anyOf: [binary, { type: 'null' }] },
    sound: { type: 'string', contentMediaType: 'audio/mpeg' },
    thumbnail: { type: 'string', contentMediaType: 'image/png', contentEncoding: 'base64' },
  }
  const form = {
    schema: { allOf: [{ properties: { title: { type: 'string' } } }, { properties: files }] },
    encoding: { cover: { contentType: 'image/png' }, pages: { contentType: 'image/png, image/jpeg' } },
  }
  const paths = { '/scans': { post: { requestBody: { content: { 'multipart/form-data': form } } } } }
  const { call, definitions } = await open(
    { paths, file: binary },
    { headers: { authorization: 'Bearer key' } },
  )
  expect(definitions[0].inputSchema).toHaveProperty(
    'properties.body.description',
    'Give files as base64: cover, pages, errata, sound.',
  )

  const file = Buffer.from('00ff0d0a2d2d80', 'hex').toString('base64')
  const given = { cover: file, pages: [file, ''], errata: file, sound: file, thumbnail: file }
  await call('post_scans', {
    body: { title: 'Été "1922"', year: 1922, about: { a: 1 }, none: null, ...given },
  })
  const [{ headers, bytes }] = library.requests.slice(-1)
  const received = await new Response(bytes, {
    headers: { 'content-type': `${headers['content-type']}` },
  }).formData()
  const shown = async (value: string | Blob) =>
    typeof value === 'string'
      ? value
      : `${value.type} ${Buffer.from(await value.arrayBuffer()).toString('hex')}`
  expect(
    await Promise.all([...received].map(async ([name, value]) => `${name}: ${await shown(value)}`)),
  ).toEqual([
    'title: Été "1922"',
    'year: 1922',
    'about: {"a":1}',
    'cover: image/png 00ff0d0a2d2d80',
    'pages: application/octet-stream 00ff0d0a2d2d80',
    'pages: application/octet-stream ',
    'errata: application/octet-stream 00ff0d0a2d2d80',
    'sound: audio/mpeg 00ff0d0a2d2d80',
    `thumbnail: ${file}`,
  ])
  await expect(call('post_scans', { body: { cover: 'not base64!' } })).rejects.toThrow(
    'body.cover: expected base64',
  )
})

test("no result or error holds the seller's key", async () => {
  const { call } = await open()
  expect((await call('getBook', { id: 'u' })).structuredContent).toHaveProperty(
    'self',
    '/v1/books/u?api_key=[redacted]',
  )
  expect(await call('getBook', { id: '404' })).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/HTTP 404.*api_key=\[redacted\]/) }],
  })
  await expect(call('getBook', { id: '503' })).rejects.toThrow(/HTTP 503.*api_key=\[redacted\]/)
})

test('references and servers go through the given fetch, and never reach a file', async () => {
  library.documents.set('/parts.yaml', 'Name: { $ref: "#/Text" }\nText: { type: string }')
  const paths = {
    '/a': posting({ $ref: 'parts.yaml#/Name' }),
    '/b': posting({ $ref: `${pathToFileURL(libraryFile)}#/info` }),
    '/c': posting({ $ref: '#/loop' }),
  }
  const asked: string[] = []
  const watched: typeof fetch = async (url, init) => {
    asked.push(`${url}`)
    return `${url}`.startsWith(library.url) ? fetch(url, init) : new Response('hello')
  }
  const document = { paths, loop: { $ref: '#/loop' }, servers: [{ url: 'https://api.test' }] }
  const { upstream, definitions, call } = await open(document, { fetch: watched })
  expect(definitions).toMatchObject([{ inputSchema: { properties: { body: { type: 'string' } } } }])
  expect(upstream.notes.join()).toMatch(/post_b: .*not an http\(s\) URL.*post_c: .*leads only to itself/)
  await call('post_a', { body: 'x' })
  expect(asked).toEqual([`${library.url}/doc`, `${library.url}/parts.yaml`, 'https://api.test/a'])
  await expect(open(yaml, { url: pathToFileURL(libraryFile).href })).rejects.toThrow(/not an http\(s\) URL/)
  await expect(open(yaml, { fetch: guardedFetch({ allowLoopback: false }) })).rejects.toThrow(/refused/)
})

test('a schema that would expand without end is cut to size', async () => {
  const level = (n: number) => ({
    type: 'object',
    properties: Object.fromEntries(
      [...'abcdefghij'].map((name) => [name, n < 39 ? { $ref: `#/levels/${n + 1}` } : {}]),
    ),
  })
  const { definitions } = await open({
    paths: { '/a': posting(level(0)) },
    levels: Array.from({ length: 40 }, (_, n) => level(n)),
  })
  expect(JSON.stringify(definitions[0]).length).toBeLessThan(64_000)
  expect(definitions[0].inputSchema).toHaveProperty('properties.body.properties.a.type', 'object')
})

test('a document reads the same however it was saved, and a mistake is named', async () => {
  const { definitions } = await open()
  const json = JSON.stringify(load(yaml.replace('1922-02-02', "'1922-02-02'")), null, '\t')
  for (const text of [
    `\uFEFF---\r\n${yaml.replaceAll('\n', '\r\n')}`,
    `\uFEFF// mine\n${json.replace(/\n}$/, ',\n}')}`,
  ]) {
    expect((await open(text)).definitions).toEqual(definitions)
  }
  await expect(open('swagger: "2.0"')).rejects.toThrow(/Swagger 2. Convert it/)
  await expect(open('openapi: 3.0.0\ninfo:\n\ttitle: x')).rejects.toThrow(/line 3 is not YAML/)
  await expect(open(yaml, { credentials: { key: 'x' } })).rejects.toThrow(/It has apiKey, bearer, basic/)
  expect((await open(yaml, { credentials: {} })).upstream.notes[0]).toMatch(/needs a credential for apiKey/)
})
