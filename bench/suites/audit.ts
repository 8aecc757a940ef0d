import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { hexToBytes } from 'viem'
import { generatePrivateKey, privateKeyToAddress } from 'viem/accounts'
import { createStamper } from '../../sdk/client/stamper.ts'
import type * as BitcoinAddress from '../../sdk/protocol/BitcoinAddress.ts'
import * as McpScope from '../../sdk/protocol/McpScope.ts'
import * as Voucher from '../../sdk/protocol/Voucher.ts'
import { auditFolderIn, openAuditLog } from '../../sdk/system/audit-log.ts'
import { crypto, grant, newKey } from '../../test/delegation.ts'
import { bin, type Run, runNode } from '../command.ts'
import type { Figure } from '../report.ts'

const server = 'https://example.com/mcp'
const [few, many, byTaproot] = [8000, 24_000, 12_000]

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

/** The built commands, start-up included. */
export async function run(): Promise<Figure[]> {
  const folder = await mkdtemp(join(tmpdir(), 'farebox-bench-'))
  await writeFile(join(folder, 'revocations.json'), '[]')

  async function verify(home: string, actions: number): Promise<Run & { rate: number; exportMs: number }> {
    const farebox = (...args: string[]): Promise<Run> =>
      runNode([bin, ...args], folder, { FAREBOX_HOME: home })
    const log = join(home, `${actions}.jsonl`)
    const exported = await farebox('audit', '--out', log)
    const verified = await farebox('verify', log, '--revocations', 'revocations.json', '--json')
    const { ok, contentChecked, vouchersChecked } = JSON.parse(verified.output)
    if (!ok || contentChecked !== actions || vouchersChecked !== actions)
      throw new Error(`The audit failed: ${verified.output}`)
    return { ...verified, rate: (actions * 1000) / verified.ms, exportMs: exported.ms }
  }

  try {
    const [segwit, taproot] = [join(folder, 'p2wpkh'), join(folder, 'p2tr')]
    const call = caller(segwit, 'p2wpkh')
    await call(few)
    const part = await verify(segwit, few)
    await call(many - few)
    const whole = await verify(segwit, many)
    await caller(taproot, 'p2tr')(byTaproot)
    const schnorr = await verify(taproot, byTaproot)
    const target = { atLeast: 3000 }
    const unit = 'actions/s'
    return [
      { name: 'verify, 24,000 paid calls by a P2WPKH agent', value: whole.rate, unit, target },
      { name: '  CPU', value: (whole.cpuMs * 1000) / many, unit: 'µs/action' },
      { name: 'verify, 12,000 paid calls by a P2TR agent', value: schnorr.rate, unit, target },
      { name: 'audit, exporting the 24,000', value: (many * 1000) / whole.exportMs, unit },
      { name: "verify's peak memory for 8,000 calls", value: part.peakMegabytes, unit: 'MB' },
      { name: '  for 24,000', value: whole.peakMegabytes, unit: 'MB' },
      {
        name: '  the one against the other',
        value: whole.peakMegabytes / part.peakMegabytes,
        unit: '×',
        target: { atMost: 1.25 },
      },
    ]
  } finally {
    await rm(folder, { recursive: true })
  }
}
