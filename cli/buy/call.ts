import { text as readAll } from 'node:stream/consumers'
import { describeCost } from '../../sdk/bridge/wording.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { printable } from '../../sdk/protocol/Refusal.ts'
import { readText } from '../../sdk/system/home.ts'
import { type JsonFlag, pairedShop, report } from './shopping.ts'

interface CallFlags extends JsonFlag {
  service?: number
  maxPrice?: string
  idempotencyKey?: string
}

export function call(name: string, source: string, flags: CallFlags): Promise<void> {
  return report(flags, async () => {
    const { service, idempotencyKey } = flags
    const maxPrice = flags.maxPrice === undefined ? undefined : Amount.parse(flags.maxPrice)
    const args = await argumentsFrom(source)
    const shop = pairedShop()
    const interrupt = new AbortController()
    process.once('SIGINT', () => interrupt.abort())
    const tool = await shop.catalogue.find(name.trim(), service === undefined ? undefined : BigInt(service))
    const receipt = await shop.buy(tool, args, { maxPrice, idempotencyKey, signal: interrupt.signal })
    const { result, cost, left } = receipt
    if (result.isError) process.exitCode = 1
    if (!flags.json) console.error(describeCost(cost, left))
    const parts = result.content.map(
      (block) => block.text ?? `[${printable(block.type)}: add --json to get it]`,
    )
    const text = parts.join('\n') || JSON.stringify(result.structuredContent ?? null)
    // A seller's escape codes must not drive a terminal, while a pipe gets the text as it is.
    return { data: receipt, text: process.stdout.isTTY ? text.replace(/[^\n\t]+/g, printable) : text }
  })
}

async function argumentsFrom(source: string): Promise<string> {
  if (source === '-') return readAll(process.stdin)
  const text = source.startsWith('@') ? readText(source.slice(1)) : source
  if (text === undefined) throw new Error(`There is no file at ${source.slice(1)}. Nothing was charged.`)
  return text
}
