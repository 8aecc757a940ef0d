import { execFile } from 'node:child_process'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { hexToBytes } from 'viem'
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import { createStamper } from '../../sdk/client/stamper.ts'
import type * as BitcoinAddress from '../../sdk/protocol/BitcoinAddress.ts'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { auditFolderIn, openAuditLog } from '../../sdk/system/audit-log.ts'
import { crypto, grant, newKey } from '../../test/delegation.ts'
import type { Figure } from '../report.ts'

const farebox = fileURLToPath(new URL('../../bin/farebox.js', import.meta.url))
const reportUsage =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))'
const server = 'https://example.com/mcp'

interface Usage {
  seconds: number
  cpuMicroseconds: number
  megabytes: number
}

/** Runs the built command, start-up included. */
async function command(home: string, ...args: string[]): Promise<Usage & { output: string }> {
  const started = performance.now()
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    ['--import', reportUsage, farebox, ...args],
    {
      env: { ...process.env, FAREBOX_HOME: home },
    },
  )
  const seconds = (performance.now() - started) / 1000
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr)
  return { output: stdout, seconds, cpuMicroseconds: userCPUTime + systemCPUTime, megabytes: maxRSS / 1024 }
}

/** Adds paid calls to a machine's log, through the stamper that the client uses. */
function caller(home: string, type: BitcoinAddress.Type): (calls: number) => Promise<void> {
  const { wire, agent } = grant({
    agent: newKey(type),
    scopes: [McpScope.grant({ server, maxInvocations: 1e6 })],
  })
  const audit = openAuditLog(auditFolderIn(home), console.error)
  const stamper = createStamper({ chain: wire, signer: agent, crypto, fetch, audit })
  const key = generatePrivateKey()
  const signer = privateKeyToAddress(key)
  const domain = { chainId: 1, paymentManager: signer }
  const vouchers = Voucher.scheme(domain, crypto)
  let cumulativeAmount = 0n
  return async (calls) => {
    for (let left = calls; left > 0; left--) {
      cumulativeAmount += 1000n
      const voucher = {
        ...vouchers.sign({ sessionId: 1n, cumulativeAmount }, hexToBytes(key)),
        ...domain,
        signer,
      }
      const text = `call ${cumulativeAmount}`
      await stamper.send({ server, tool: 'echo', arguments: { text }, voucher }, async () => ({
        content: [{ type: 'text', text }],
      }))
      if (left % 100 === 1) audit.flush()
    }
  }
}

export async function run(): Promise<Figure[]> {
  const folder = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  const revocations = join(folder, 'revocations.json')
  await writeFile(revocations, '[]')

  async function verify(home: string, actions: number): Promise<Usage & { rate: number }> {
    const log = join(home, `${actions}.jsonl`)
    await command(home, 'audit', '--out', log)
    const { output, ...usage } = await command(home, 'verify', log, '--revocations', revocations, '--json')
    const { ok, contentChecked, vouchersChecked } = JSON.parse(output)
    if (!ok || contentChecked !== actions || vouchersChecked !== actions)
      throw new Error(`The audit failed: ${output}`)
    return { rate: actions / usage.seconds, ...usage }
  }

  try {
    const [segwit, taproot] = [join(folder, 'p2wpkh'), join(folder, 'p2tr')]
    const call = caller(segwit, 'p2wpkh')
    await call(1)
    const one = await verify(segwit, 1)
    await call(59_999)
    const half = await verify(segwit, 60_000)
    await call(60_000)
    const whole = await verify(segwit, 120_000)
    await caller(taproot, 'p2tr')(30_000)
    const schnorr = await verify(taproot, 30_000)
    const target = { atLeast: 3000 }
    return [
      { name: 'verify, 120,000 paid calls by a P2WPKH agent', value: whole.rate, unit: 'actions/s', target },
      { name: '  CPU', value: whole.cpuMicroseconds / 120_000, unit: 'µs/action' },
      { name: 'verify, 30,000 paid calls by a P2TR agent', value: schnorr.rate, unit: 'actions/s', target },
      { name: '  CPU', value: schnorr.cpuMicroseconds / 30_000, unit: 'µs/action' },
      { name: 'verify, one call', value: one.seconds * 1000, unit: 'ms' },
      { name: 'Peak memory for 120,000 calls', value: whole.megabytes, unit: 'MB' },
      {
        name: 'Peak memory, against that for half as many',
        value: whole.megabytes / half.megabytes,
        unit: '×',
        target: { atMost: 1.25 },
      },
    ]
  } finally {
    await rm(folder, { recursive: true })
  }
}
