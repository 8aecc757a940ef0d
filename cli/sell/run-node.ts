import { loadNodeConfig } from '../../node-runtime/config.ts'
import { createNode } from '../../node-runtime/node.ts'
import { runUntilSignal } from '../../node-runtime/process.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'

export async function runNode(
  config: string,
  env: NodeJS.ProcessEnv,
  onListening?: () => void,
): Promise<void> {
  const options = await loadNodeConfig(config, env)
  try {
    await runUntilSignal(options, onListening)
  } finally {
    await Promise.all(options.upstreams.map((upstream) => upstream.close()))
  }
}

export async function retireNode(config: string, env: NodeJS.ProcessEnv): Promise<void> {
  const options = await loadNodeConfig(config, env)
  await Promise.all(options.upstreams.map((upstream) => upstream.close()))
  const node = await createNode(options)
  const { settled, amount, unsettled, uncollected } = await node.settleAll().finally(node.close)
  console.log(`Sessions settled: ${settled}, for ${Amount.format(amount)} before fees.`)
  if (unsettled.length + uncollected > 0) {
    throw new Error(
      `Payments that have not landed: ${unsettled.length + uncollected}. Keep ${options.folder}, check the hot key's gas, and run this again.`,
    )
  }
  console.log('The node holds no unsettled payment.')
}
