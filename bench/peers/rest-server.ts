import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'

const schema = { type: 'object', properties: { text: { type: 'string' } } }
const echo = { operationId: 'echo', requestBody: { content: { 'application/json': { schema } } } }
const document = { openapi: '3.1.0', info: { title: 'Echo' }, paths: { '/echo': { post: echo } } }

// A REST API that answers `POST /echo` with the JSON that it was sent, and a GET with its OpenAPI document.
const server = createServer(async (request, response) => {
  const answer = request.method === 'GET' ? document : await json(request)
  response.setHeader('content-type', 'application/json').end(JSON.stringify(answer))
}).listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`))
