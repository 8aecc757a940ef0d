import { text as readAll } from 'node:stream/consumers'
import { type Command, InvalidArgumentError } from 'commander'

interface Flags {
  service?: bigint
  maxPrice?: string
  idempotencyKey?: string
  json?: true
}

function readId(text: string): bigint {
  if (/^\d{1,20}$/.test(text.trim())) return BigInt(text)
  throw new InvalidArgumentError("Give the service's number.")
}

export function registerCall(program: Command): void {
  program
    .command('call')
    .description('Call a tool, paying from the paired budget. A call that fails is free.')
    .argument('<tool>', 'as search shows it, or its own name if only one service has it')
    .argument('[arguments]', 'a JSON object, @FILE, or - for stdin', '{}')
    .option('--service <id>', 'the service that has the tool', readId)
    .option('--max-price <dollars>', 'the most to pay; it also accepts a price that has risen')
    .option('--idempotency-key <key>', 'running this again with the same key pays nothing more')
    .option('--json', 'print JSON: the result, its cost and what is left')
    .addHelpText(
      'after',
      '\nThe result goes to stdout and its cost to stderr. The session stays open for the next call.\n\n' +
        `Example:\n  farebox call wordcount_s1 '{"text": "four words right here"}'`,
    )
    .action(async (name: string, source: string, flags: Flags) => {
      const [{ pairedShop, report }, { describeCost }, { readText }, { printable }, Amount] =
        await Promise.all([
          import('../shopping.ts'),
          import('../../sdk/bridge/wording.ts'),
          import('../../sdk/system/home.ts'),
          import('../../sdk/protocol/Refusal.ts'),
          import('../../sdk/protocol/Amount.ts'),
        ])
      await report(flags, async () => {
        const maxPrice = flags.maxPrice === undefined ? undefined : Amount.parse(flags.maxPrice)
        const args =
          source === '-'
            ? await readAll(process.stdin)
            : source.startsWith('@')
              ? readText(source.slice(1))
              : source
        if (args === undefined)
          throw new Error(`There is no file at ${source.slice(1)}. Nothing was charged.`)
        const shop = pairedShop()
        const interrupt = new AbortController()
        process.once('SIGINT', () => interrupt.abort())
        const tool = await shop.catalogue.find(name.trim(), flags.service)
        const receipt = await shop.buy(tool, args, {
          maxPrice,
          idempotencyKey: flags.idempotencyKey,
          signal: interrupt.signal,
        })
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
    })
}
