import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, statSync } from 'node:fs'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { type AddressInfo, createServer } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import * as Chain from '../../sdk/chain/Chain.ts'
import * as DevKeys from '../../sdk/chain/DevKeys.ts'
import * as Services from '../../sdk/chain/Services.ts'
import * as Sessions from '../../sdk/chain/Sessions.ts'
import * as Token from '../../sdk/chain/Token.ts'
import * as Market from '../../sdk/protocol/Market.ts'
import { person } from '../../test/chain.ts'
import { createDatabase } from '../../test/database.ts'
import { type RunningUp, runUp } from '../../test/stack.ts'
import { packageRoot } from './package-root.ts'
import { assertFree, portsAt } from './ports.ts'
import { readStackFile, type StackFile, stackFilePath } from './stack-file.ts'

// These run the build, in order, on one data folder: a private one, with a space in its name.
const data = await mkdtemp(join(tmpdir(), 'farebox stack '))
const patience = { timeout: 60_000, interval: 100 }
vi.setConfig({ testTimeout: 180_000 })
let up: RunningUp

beforeAll(async () => {
  up = await runUp({ data })
})
afterAll(async () => {
  await up?.stop()
  await rm(data, { recursive: true, force: true })
})

async function demo() {
  const args = [join(packageRoot, 'bin/farebox.js'), 'demo', '--data', data]
  return (await promisify(execFile)(process.execPath, args)).stdout
}

async function demoTool() {
  const response = await fetch(`${up.file.web}/api/tools?service=1&name=echo`)
  return Market.toolPage.parse(await response.json()).tools[0]
}

function survivors({ pids }: StackFile) {
  return Object.entries(pids).filter(([, pid]) => {
    try {
      // An orphan that nobody reaps still takes signals.
      return (
        process.kill(pid, 0) &&
        !/\) Z /.test(process.platform === 'linux' ? readFileSync(`/proc/${pid}/stat`, 'utf8') : '')
      )
    } catch {
      return false
    }
  })
}

async function mintTo(address = person().address) {
  const chain = Chain.connect(up.file)
  await Chain.send(chain, DevKeys.account(up.file, 'buyer'), Token.mintCall(chain, address, 5n))
  return address
}

test('when stack.json appears, it is private and the catalogue is served', async () => {
  expect(statSync(stackFilePath(data)).mode & 0o777).toBe(0o600)
  const { web, node, contracts } = up.file
  expect(await (await fetch(web)).text()).toMatch(/Demo tools.*wordcount.*markdown_to_html/s)
  const metrics = await fetch(`${node.url}/metrics`, { headers: { authorization: `Bearer ${node.token}` } })
  expect(metrics.status).toBe(200)
  const market = await (await fetch(`${web}/api/market`)).text()
  expect(Market.info.parse(JSON.parse(market)).deployment.contracts).toEqual(contracts)
  expect(market).not.toContain(node.token)
  expect((await fetch(`${web}/api/tools?limit=lots`)).status).toBe(400)
})

test('the demo pays for three calls, and its rating reaches the catalogue', async () => {
  const output = await demo()
  expect(output).toMatch(/voucher \$1\.00 .*→ 4\n.*voucher \$2\.00 .*\n.*voucher \$3\.00 .*→ 7\n/)
  expect(output).toMatch(/Operator +\$2\.85.*Treasury +\$0\.15.*Refund +\$7\.00.*holds \$17\.00/s)
  await expect.poll(demoTool, patience).toMatchObject({ rating: 95, payers: 1 })
})

test('a second stack on the same folder is refused, and harms nothing', async () => {
  await expect(runUp({ data })).rejects.toThrow(/already running on .*--data/)
  expect(await readStackFile(data)).toEqual(up.file)
})

test('a port in use is named, with the flag that moves it', async () => {
  const holder = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void holder.close())
  await once(holder, 'listening')
  await expect(assertFree({ node: (holder.address() as AddressInfo).port })).rejects.toThrow(
    'for the node, is in use',
  )
  await expect(runUp({ portOffset: up.portOffset })).rejects.toThrow(
    new RegExp(`code 1:.*Port ${3000 + up.portOffset}, for the web, is in use.*--port-offset`, 's'),
  )
})

test('every killed part comes back with its data, and stack.json follows', async () => {
  const holder = await mintTo()
  const state = join(data, 'chain/state.json')
  await expect
    .poll(() => readFileSync(state, 'utf8').includes(holder.slice(2).toLowerCase()), patience)
    .toBe(true)
  const { up: _, ...parts } = up.file.pids
  expect(Object.keys(parts).sort()).toEqual(['chain', 'database', 'host', 'node', 'relay', 'web', 'worker'])
  for (const pid of Object.values(parts)) process.kill(pid, 'SIGKILL')

  for (const name of Object.keys(parts))
    await expect.poll(up.output, patience).toContain(`The ${name} is back.`)
  up.file = (await readStackFile(data)) as StackFile
  expect(Object.fromEntries(survivors(up.file))).toEqual(up.file.pids)
  expect(up.file.node.pid).not.toBe(parts.node)
  expect(await Token.balance(Chain.connect(up.file), holder)).toBe(5n)
  expect(await demo()).toContain('session 2 is open')
  await expect.poll(demoTool, patience).toMatchObject({ payers: 2 })
})

test('killing up leaves no process, and the next start has the data, on other ports too', async () => {
  const holder = await mintTo()
  const before = up.file
  up.process.kill('SIGKILL')
  await expect.poll(() => survivors(before), patience).toEqual([])
  expect(existsSync(stackFilePath(data))).toBe(false)

  up = await runUp({ data })
  const chain = Chain.connect(up.file)
  expect(up.file.node.token).toBe(before.node.token)
  expect(await Token.balance(chain, holder)).toBe(5n)
  expect([await Services.count(chain), await Sessions.count(chain)]).toEqual([6n, 2n])
  expect(await demoTool()).toMatchObject({ payers: 2, endpoint: `${up.file.node.url}/mcp` })
})

test.runIf(process.platform === 'linux')(
  'parts that outlived the watchdog too are ended by the next start',
  async () => {
    const before = up.file
    const children = readFileSync(`/proc/${before.pids.up}/task/${before.pids.up}/children`, 'utf8')
      .trim()
      .split(' ')
    const watchdogs = children.map(Number).filter((pid) => !Object.values(before.pids).includes(pid))
    expect(watchdogs).toHaveLength(1)
    for (const pid of watchdogs) process.kill(pid, 'SIGKILL')
    up.process.kill('SIGKILL')
    await once(up.process, 'exit')
    expect(survivors(before)).toEqual(Object.entries(before.pids).filter(([name]) => name !== 'up'))

    up = await runUp({ data, portOffset: up.portOffset })
    expect(survivors(before)).toEqual([])
  },
)

test('Ctrl-C leaves no process, no port and no stack.json', async () => {
  await up.stop()
  expect(up.process.exitCode).toBe(0)
  expect(survivors(up.file)).toEqual([])
  await assertFree(portsAt(up.portOffset))
  expect(existsSync(stackFilePath(data))).toBe(false)
})

test("with DATABASE_URL and a chain file cut short, the index is rebuilt there from the chain's last whole copy", async () => {
  await writeFile(join(data, 'chain/exit.json'), '{"block":{"num')
  const { url, db, stop } = await createDatabase({ migrated: false })
  onTestFinished(stop)
  up = await runUp({ data, env: { DATABASE_URL: url } })
  expect(up.file.pids.database).toBeUndefined()
  expect(await db.session.count({ where: { status: 'settled', score: 95 } })).toBe(2)
  await up.stop()
})

test('a data folder from a newer Farebox is refused by its format', async () => {
  await writeFile(join(data, 'secrets.json'), '{"format":2}')
  await expect(runUp({ data })).rejects.toThrow('has format 2, from a newer Farebox')
})
