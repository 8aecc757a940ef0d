import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import getPort from 'get-port'
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest'
import { createLogger, demoTools, type RunningNode, startNode } from '../../node-runtime/index.ts'
import { registerDelegation } from '../../sdk/client/node-authority.ts'
import * as Envelope from '../../sdk/protocol/Envelope.ts'
import * as Wire from '../../sdk/protocol/Wire.ts'
import { commandLine } from '../../test/command.ts'
import { crypto, grant, newKey, verdictOf } from '../../test/delegation.ts'
import { deadRelay, startTestRelay, type TestRelay } from '../../test/relays.ts'
import { registerAudit } from '../commands/audit.ts'
import { registerDelegate } from '../commands/delegate.ts'
import { registerInspect } from '../commands/inspect.ts'
import { registerKey } from '../commands/key.ts'
import { registerRevoke } from '../commands/revoke.ts'
import { registerScope } from '../commands/scope.ts'
import { registerSubscope } from '../commands/subscope.ts'
import { registerVerify } from '../commands/verify.ts'
import { parseExpiry } from './expiry.ts'
import { readChain, readKey } from './inputs.ts'

const farebox = commandLine(
  registerAudit,
  registerDelegate,
  registerInspect,
  registerKey,
  registerRevoke,
  registerScope,
  registerSubscope,
  registerVerify,
)
const folder = mkdtempSync(join(tmpdir(), 'farebox-commands-'))
let files = 0
const fresh = () => join(folder, `file ${++files}`)
const ok = (pattern: RegExp) => ({ code: 0, text: expect.stringMatching(pattern) })
const refused = (pattern: RegExp) => ({ code: 1, text: expect.stringMatching(pattern) })

function file(content: unknown) {
  const path = fresh()
  writeFileSync(
    path,
    typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  )
  return path
}

const none = file([])
let relay: TestRelay
let node: RunningNode
let server: string

beforeAll(async () => {
  vi.stubEnv('FAREBOX_HOME', folder)
    .stubEnv('FAREBOX_RELAYS', '')
    .stubEnv('FAREBOX_NODE_TOKEN', '')
    .stubEnv('FAREBOX_ESPLORA', '')
  relay = await startTestRelay()
  const port = await getPort({ host: '127.0.0.1' })
  server = `http://127.0.0.1:${port}/mcp`
  const services = [{ id: 1n, tools: demoTools, endpoint: server }]
  node = await startNode({
    port,
    services,
    folder: fresh(),
    token: 'a-token-for-the-tests',
    settings: { relays: 'none' },
    log: createLogger('silent'),
  })
})

afterAll(async () => {
  await Promise.all([node.close(), relay.stop()])
  rmSync(folder, { recursive: true })
})

async function makeKey() {
  const path = fresh()
  await farebox('key', path)
  return { path, address: (await farebox('key', path)).text }
}

it('takes a grant from keys through a sub-delegation to its revocation', async () => {
  const [me, agent, helper] = [await makeKey(), await makeKey(), await makeKey()]
  expect(statSync(me.path).mode & 0o777).toBe(0o600)
  const [root, sub, revocation] = [fresh(), fresh(), fresh()]
  const terms = ['--server', server, '--tool', 'echo', '--max-calls']
  const delegate = [
    'delegate',
    '--key',
    me.path,
    '--agent',
    agent.address,
    ...terms,
    '1,000',
    '--expires',
    '2 days',
    '--out',
    root,
  ]
  expect(await farebox(...delegate, '--node', server, '--publish', '--relay', relay.url)).toEqual(
    ok(/max_invocations<=1000.*relay .*: confirmed\nnode .*: confirmed/s),
  )
  expect(readFileSync(root, 'utf8')).toBe(Envelope.toFile((await readChain(root)).root.envelope))
  expect(await farebox(...delegate)).toEqual(refused(/exists already/))

  const onward = ['delegate', '--parent', root, '--agent', helper.address, '--out', sub, ...terms]
  expect(await farebox(...onward, '1001', '--key', agent.path)).toEqual(
    refused(/E_SUBDELEGATION_SCOPE_ESCALATED/),
  )
  expect(await farebox(...onward, '5', '--key', helper.path)).toEqual(refused(/must sign this/))
  expect(await farebox(...onward, '5', '--key', agent.path)).toEqual(ok(/max_invocations<=5/))
  expect(await farebox('verify', sub, '--relay', relay.url)).toEqual(ok(/^OK/))

  expect(await farebox('revoke', root, '--key', helper.path)).toEqual(refused(/E_REVOKER_UNAUTHORIZED/))
  const dead = await deadRelay()
  expect(await farebox('revoke', root, '--key', me.path, '--out', revocation, '--relay', dead)).toEqual(
    refused(/node .*: confirmed.*not in force everywhere/s),
  )
  expect(await verdictOf(registerDelegation(fetch, server, await readChain(sub)))).toBe('E_REVOKED')
  expect(await farebox('revoke', revocation, '--relay', relay.url)).toEqual(ok(/is revoked\.$/))
  expect(await farebox('verify', sub, '--relay', relay.url)).toEqual(refused(/^E_REVOKED/))
  expect(await farebox('verify', root, '--revocations', revocation)).toEqual(refused(/^E_REVOKED/))
})

it("takes a wallet's signature, pasted across lines", async () => {
  const [wallet, out, input] = [newKey('p2tr'), fresh(), new PassThrough()]
  const stdin = vi.spyOn(process, 'stdin', 'get').mockImplementation(() => {
    const [id = ''] = /(?<=^ {2})[0-9a-f]{64}$/m.exec(vi.mocked(console.error).mock.calls.join('\n')) ?? []
    input.write(`smp${wallet.sign(id).replace(/^.{50}/, '$&\r\n')}\r\n`)
    return input as unknown as typeof process.stdin
  })
  onTestFinished(() => stdin.mockRestore())
  const result = await farebox(
    'delegate',
    '--principal',
    wallet.address,
    '--agent',
    newKey().address,
    '--scope',
    'mcp:invoke(tool=a)',
    '--out',
    out,
  )
  expect(result).toEqual(ok(/scopes: mcp:invoke\(tool=a\)/))
  expect((await readChain(out)).root.principal).toBe(wallet.address)
})

describe('verify', () => {
  const granted = grant({ now: Date.now() - 3_600_000 })
  const invocation = { server: 'https://example.com/mcp', tool: 'search', arguments: { q: 'café' } }
  const pair = [granted.wire.delegation, granted.stamp(invocation, Date.now() - 600_000)[Wire.meta.action]]
  const audit = (path: string, ...more: string[]) =>
    farebox('verify', path, '--as-of-signed-at', '--revocations', none, ...more)

  it('judges a pair now, or at its claimed time, and says what it had nothing to check against', async () => {
    expect(await farebox('verify', file(pair), '--revocations', none)).toEqual(refused(/^E_STALE/))
    expect(await audit(file(pair))).toEqual(ok(/claimed time.*no invocation to check the content against/s))
    expect(
      JSON.parse((await audit(file(pair), '--json', '--invocation', file(invocation))).text),
    ).toMatchObject({
      ok: true,
      id: pair[1].id,
      asOf: { basis: 'signed_at', anchored: false },
      contentChecked: 1,
    })
    const other = file({ ...invocation, arguments: {} })
    expect(JSON.parse((await audit(file(pair), '--json', '--invocation', other)).text)).toMatchObject({
      ok: false,
      code: 'E_BAD_ACTION_STAMP',
    })
  })

  it('never passes without a word on revocation', async () => {
    const path = file(granted.wire.delegation)
    expect(await farebox('verify', path)).toEqual(refused(/^unchecked/))
    expect(await farebox('verify', path, '--relay', await deadRelay())).toEqual(
      refused(/^unchecked.*could not be reached/),
    )
    expect(await farebox('verify', path, '--revocations', file(pair))).toEqual(
      refused(/not a list of revocations/),
    )
    expect(await farebox('verify', path, '--revocations', file(''))).toEqual(refused(/empty/))
    expect(await farebox('verify', path, '--revocations', fresh())).toEqual(refused(/no such file/))
    const forged = file([{ ...granted.revoke(), reason: 'edited' }])
    expect(await farebox('verify', path, '--revocations', forged)).toEqual(ok(/1 of the listed revocations/))
  })

  it('still honours a revocation whose time a JSON tool has rewritten', async () => {
    const revocation = granted.revoke()
    const rewritten = file([{ ...revocation, signed_at: revocation.signed_at.replace('Z', '0000+00:00') }])
    expect(await farebox('verify', file(pair[0]), '--revocations', rewritten)).toEqual(refused(/^E_REVOKED/))
  })

  it.each([
    ['a BOM', (value: unknown) => `\uFEFF${JSON.stringify(value)}`],
    [
      'indentation and CRLF',
      (value: unknown) => `${JSON.stringify(value, null, 4)}\n\n`.replaceAll('\n', '\r\n'),
    ],
    ['escapes', (value: unknown) => JSON.stringify(value).replaceAll('/', '\\/').replace('é', '\\u00e9')],
    ['UTF-16', (value: unknown) => Buffer.from(`\uFEFF${JSON.stringify(value)}`, 'utf16le')],
  ])('reads files saved with %s as clean ones', async (_form, save) => {
    expect(await audit(file(save(pair)), '--invocation', file(save(invocation)))).toEqual(
      await audit(file(pair), '--invocation', file(invocation)),
    )
    const revocations = file(save([granted.revoke()]))
    expect(await farebox('verify', file(save(pair[0])), '--revocations', revocations)).toEqual(
      refused(/^E_REVOKED/),
    )
  })
})

it("exports a principal's records from a node, and they verify", async () => {
  const me = await makeKey()
  const granted = grant({ principal: readKey(me.path) })
  await registerDelegation(fetch, server, granted.chain)
  const call = { server, tool: 'echo', arguments: { text: 'hi' } }
  const params = { name: 'echo', arguments: call.arguments, _meta: granted.stamp(call) }
  await fetch(server, {
    method: 'POST',
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params }),
  })
  const out = fresh()
  expect(await farebox('audit', '--node', server, '--out', out)).toEqual(refused(/FAREBOX_NODE_TOKEN/))
  expect(await farebox('audit', '--node', server, '--key', me.path, '--out', out)).toEqual(
    ok(/The log is in/),
  )
  expect(statSync(out).mode & 0o777).toBe(0o600)
  expect(await farebox('verify', out, '--revocations', none)).toEqual(
    ok(new RegExp(`^OK: action ${params._meta[Wire.meta.action].id}`)),
  )
})

it("inspects envelopes, with a stranger's text made harmless", async () => {
  const { wire, principal } = grant({ scopes: ['mcp:invoke(tool="\u001b[2J")'] })
  const { id } = wire.delegation
  const fields = {
    delegation_id: id,
    signer: principal,
    reason: 'a\nsigner          b',
    signed_at: '2030-01-01T00:00:00Z',
  }
  const message = `oc-agent:revocation:v1\naddress: ${principal.address}\ndelegation_id: ${id}\nreason: ${fields.reason}\nsigned_at: ${fields.signed_at}`
  const revocation = { ...fields, sig: { value: principal.sign(Envelope.idOf(crypto, message)) } }
  const { code, text } = await farebox('inspect', file([wire.delegation, revocation]))
  expect([code, text.includes('\u001b'), text.match(/^signer/gm)?.length]).toEqual([0, false, 1])
  expect(text).toContain('tool="\\u{1b}[2J"')
  expect(await farebox('inspect', file({ v: 1, type: 'p2wpkh', wif: 'secret' }))).toEqual(
    refused(/^E_MALFORMED(?!.*secret)/s),
  )
  expect(await farebox('inspect', file({ ...wire.delegation, nonce: '0'.repeat(32) }))).toEqual(
    refused(/^E_BAD_ID/),
  )
})

it('checks scopes and sub-scopes', async () => {
  expect(await farebox('scope', ' mcp:invoke(tool=a,server=b)\n')).toEqual({
    code: 0,
    text: 'mcp:invoke(server=b,tool=a)',
  })
  expect(await farebox('scope', 'my:own')).toEqual(refused(/^E_BAD_SCOPE_GRAMMAR/))
  expect(await farebox('scope', 'my:own', '--permissive')).toEqual(ok(/^my:own$/))
  expect(await farebox('subscope', 'ln:send(max_sats<=10)', 'ln:send(max_sats=10)')).toEqual(ok(/^OK/))
  expect(await farebox('subscope', 'ln:send(max_sats<=10)', 'ln:send(max_sats=11)')).toEqual(
    refused(/^E_SCOPE_DENIED.*max_sats<=10/),
  )
})

it('reads an expiry as people write it, and refuses one that could mean two things', () => {
  const texts = ['90m', ' 1.5 Hours ', '1970-01-01T01:30Z', '1970-01-01 03:30:00+02:00']
  expect(texts.map((text) => parseExpiry(text, 0))).toEqual(texts.map(() => 5_400_000))
  expect(parseExpiry('1970-01-02', 5)).toBe(86_400_000)
  for (const text of ['7', '1M', '01/02/2030', '2030-01-31T18:00', '2030-02-30', '1.000d']) {
    expect(() => parseExpiry(text, 0)).toThrow(/not an expiry/)
  }
})
