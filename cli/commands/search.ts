import type { Command } from 'commander'
import { dollars, example, wholeNumber } from '../options.ts'

export function registerSearch(program: Command): void {
  const command = program
    .command('search')
    .description('Find tools on the marketplace. It is free.')
    .argument('[words...]', 'what the tool should do; none for the best rated')
    .option('--market <url>', 'the marketplace (default: the paired one, or the local stack)')
    .option('--max-price <dollars>', 'leave out dearer tools', dollars)
    .option('--limit <count>', 'how many to show', wholeNumber(1, 200), 20)
    .option('--json', 'print JSON, with the input schemas')
    .action(async (words, flags) => (await import('../buy/search.ts')).search(words, flags))
  example(command, 'farebox search count words --max-price 1')
}
