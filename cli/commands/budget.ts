import type { Command } from 'commander'

export function registerBudget(program: Command): void {
  program
    .command('budget')
    .description('Show what has been spent, what is locked in open sessions and what is free.')
    .option('--json', 'print JSON')
    .addHelpText('after', '\nExample:\n  farebox budget --json')
    .action(async (flags: { json?: true }) => {
      const [{ pairedShop, report }, { describeBudget }] = await Promise.all([
        import('../shopping.ts'),
        import('../../sdk/bridge/wording.ts'),
      ])
      await report(flags, async () => {
        const { client, link, pairing } = await pairedShop().buyer()
        const [budget, avoided] = await Promise.all([client.budget(), client.avoided()])
        return {
          data: { ...budget, avoided, account: pairing.account, link },
          text: describeBudget(budget, avoided, link),
        }
      })
    })
}
