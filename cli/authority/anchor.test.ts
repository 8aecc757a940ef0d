import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { buffer } from 'node:stream/consumers'
import { beforeAll, expect, it, onTestFinished, vi } from 'vitest'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { temporaryHome } from '../../test/buyer.ts'
import { commandLine } from '../../test/command.ts'
import { grant } from '../../test/delegation.ts'
import { registerAnchor } from '../commands/anchor.ts'
import { registerVerify } from '../commands/verify.ts'

const farebox = commandLine(registerAnchor, registerVerify)
const sha256 = (data: Buffer) => createHash('sha256').update(data).digest()
const hex = (text: string) => Buffer.from(text, 'hex')
const blockTime = '2030-03-17T17:46:40Z'

beforeAll(() => void vi.stubEnv('FAREBOX_ESPLORA', '').stubEnv('FAREBOX_CALENDARS', ''))

/** A calendar and an Esplora server in one, which writes the wire format by hand. Block 100 holds one digest. */
async function startCalendar() {
  const state = { requests: [] as string[], isMined: false, isDown: false, header: Buffer.alloc(80) }
  let commitment = ''
  const server = createServer(async (request, response) => {
    const path = request.url ?? ''
    state.requests.push(path.split('/')[1])
    const blockHash = sha256(sha256(state.header)).reverse().toString('hex')
    let answer: Buffer | string | undefined
    if (path === '/digest') {
      const committed = sha256(Buffer.concat([await buffer(request), hex('abcd')]))
      commitment = committed.toString('hex')
      sha256(Buffer.concat([hex('ee'), committed])).copy(state.header, 36)
      state.header.writeUInt32LE(Date.parse(blockTime) / 1000, 68)
      answer = Buffer.concat([
        hex('f002abcd080083dfe30d2ef90c8e'),
        Buffer.of(url.length + 1, url.length),
        Buffer.from(url),
      ])
    } else if (state.isMined) {
      answer = {
        [`/timestamp/${commitment}`]: hex('f101ee08000588960d73d719010164'),
        '/block-height/100': blockHash,
        [`/block/${blockHash}/header`]: state.header.toString('hex'),
      }[path]
    }
    response.writeHead(state.isDown ? 503 : answer ? 200 : 404, { connection: 'close' }).end(answer)
  }).listen(0, '127.0.0.1')
  await once(server, 'listening')
  onTestFinished(() => void server.close())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return Object.assign(state, { url })
}

function writeLog() {
  const granted = grant()
  const calls = [0, 1, 2, 3, 4].map((index) => {
    const invocation = { server: 'https://example.com/mcp', tool: 'search', arguments: { index } }
    const action = { ...granted.stamp(invocation)[Wire.meta.action], later: 'kept' }
    return { v: 1, type: 'call', at: action.signed_at, verdict: 'served', ...invocation, action }
  })
  const folder = temporaryHome()
  const write = (name: string, ...values: unknown[]) => {
    writeFileSync(join(folder, name), values.map((value) => `${JSON.stringify(value)}\n`).join(''))
    return join(folder, name)
  }
  const none = write('none', [])
  const verify = async (path: string, ...more: string[]) =>
    JSON.parse(
      (await farebox('verify', path, '--json', '--as-of-signed-at', '--revocations', none, ...more)).text,
    )
  return {
    folder,
    write,
    verify,
    granted,
    calls,
    log: write('log', { v: 1, type: 'grant', ...granted.wire }, ...calls),
  }
}

it('submits a log once, upgrades it when its block is mined, and verifies it against trusted headers alone', async () => {
  const calendar = await startCalendar()
  const { log, write, verify } = writeLog()
  const anchor = async (...more: string[]) =>
    (await farebox('anchor', log, '--calendar', `${calendar.url}/`, ...more)).text
  expect(await anchor()).toMatch(/^5 submitted/)
  expect(await anchor()).toMatch(/^5 still waiting/)
  expect(calendar.requests).toEqual(['digest', 'timestamp'])
  calendar.isMined = true
  expect(await anchor()).toMatch(/^5 in a block/)
  expect(await verify(log, '--esplora', calendar.url)).toMatchObject({ ok: true, anchored: 0 })
  expect(await anchor('--esplora', calendar.url)).toBe('5 confirmed')
  expect(readFileSync(log, 'utf8').match(/"later":"kept"/g)).toHaveLength(5)

  const anchored = { ok: true, anchored: 5, asOf: { anchored: true, blockHeight: 100, blockTime } }
  const headers = (header: Buffer) => write('headers', [{ height: 100, header: header.toString('hex') }])
  expect(await verify(log, '--esplora', calendar.url)).toMatchObject(anchored)
  expect(await verify(log, '--headers', headers(calendar.header))).toMatchObject(anchored)
  expect(await verify(log, '--headers', headers(Buffer.alloc(80)))).toMatchObject({
    anchored: 0,
    asOf: { anchored: false },
  })
  expect(await verify(log)).toMatchObject({ ok: true, anchored: 0 })
})

it('keeps a pair a pair, and asks no calendar but those that it was given', async () => {
  const [calendar, other] = [await startCalendar(), await startCalendar()]
  const { write, granted, calls } = writeLog()
  const pair = write('pair', [granted.wire.delegation, calls[0].action])
  await farebox('anchor', pair, '--calendar', calendar.url)
  expect(JSON.parse(readFileSync(pair, 'utf8'))).toMatchObject([
    granted.wire.delegation,
    { ots: { status: 'pending' } },
  ])
  expect((await farebox('anchor', pair, '--calendar', other.url)).text).toContain(
    `Some wait for ${calendar.url}`,
  )
  expect([calendar.requests, other.requests]).toEqual([['digest'], []])
})

it('leaves the file as it was when no calendar answers, or when the file is damaged', async () => {
  const calendar = await startCalendar()
  const { log, folder } = writeLog()
  const before = readFileSync(log, 'utf8')
  calendar.isDown = true
  expect(await farebox('anchor', log, '--calendar', calendar.url)).toEqual({
    code: 1,
    text: expect.stringMatching(/^E_CALENDAR_UNREACHABLE/),
  })
  expect(readFileSync(log, 'utf8')).toBe(before)
  calendar.isDown = false
  writeFileSync(log, `${before}{"v":`)
  expect(await farebox('anchor', log, '--calendar', calendar.url)).toEqual({
    code: 1,
    text: expect.stringMatching(/Line 7/),
  })
  expect([readFileSync(log, 'utf8'), readdirSync(folder).sort()]).toEqual([`${before}{"v":`, ['log', 'none']])
})
