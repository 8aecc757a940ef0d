import { type Command, InvalidArgumentError } from 'commander'

interface Flags {
  market?: string
  maxPrice?: string
  limit: number
  json?: true
}

function readLimit(text: string): number {
  const limit = Number(text)
  if (Number.isInteger(limit) && limit >= 1 && limit <= 200) return limit
  throw new InvalidArgumentError('Give a whole number from 1 to 200.')
}

export function registerSearch(program: Command): void {
  program
    .command('search')
    .description('Find tools on the marketplace. It is free.')
    .argument('[words...]', 'what the tool should do; none for the best rated')
    .option('--market <url>', 'search this market, which needs no pairing')
    .option('--max-price <dollars>', 'leave out dearer tools')
    .option('--limit <count>', 'how many to show', readLimit, 20)
    .option('--json', 'print JSON, with the input schemas')
    .addHelpText('after', '\nExample:\n  farebox search count words --max-price 1')
    .action(async (words: string[], flags: Flags) => {
      const [
        { pairedShop, report },
        { marketOrigin, marketTools },
        { toolName },
        { facts },
        { plainText },
        Amount,
      ] = await Promise.all([
        import('../shopping.ts'),
        import('../../sdk/bridge/market.ts'),
        import('../../sdk/bridge/tool-name.ts'),
        import('../../sdk/bridge/wording.ts'),
        import('../../sdk/client/plain-text.ts'),
        import('../../sdk/protocol/Amount.ts'),
      ])
      await report(flags, async () => {
        const { market, limit } = flags
        const query = {
          q: words.join(' ').slice(0, 1000),
          limit,
          maxPrice: flags.maxPrice === undefined ? undefined : Amount.parse(flags.maxPrice),
        }
        const tools = market
          ? (await marketTools(marketOrigin(market), query)).tools
          : await pairedShop().catalogue.search(query)
        const entries = tools.map((tool) =>
          `${toolName(tool)}  ${facts(tool)}\n  ${plainText(tool.description ?? '', 200)}`.trimEnd(),
        )
        return {
          data: tools.map((tool) => ({ ...tool, id: toolName(tool) })),
          text: entries.join('\n') || 'No live tool matches. Try other words.',
        }
      })
    })
}
