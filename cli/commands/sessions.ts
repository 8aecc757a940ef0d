import type { Command } from 'commander'

export function registerSessions(program: Command): void {
  program
    .command('sessions')
    .description("List the budget's open and recent sessions.")
    .option('--settle', 'first settle and rate the idle ones, and reclaim those that have expired')
    .option('--json', 'print JSON')
    .addHelpText('after', '\nExample:\n  farebox sessions --settle')
    .action(async (flags: { settle?: true; json?: true }) => {
      const [{ columns, pairedShop, report }, { when }, { format }] = await Promise.all([
        import('../shopping.ts'),
        import('../../sdk/bridge/wording.ts'),
        import('../../sdk/protocol/Amount.ts'),
      ])
      await report(flags, async () => {
        const { client } = await pairedShop().buyer()
        if (flags.settle) await client.settle()
        const sessions = (await client.sessions()).map((record) => {
          const { id, serviceId, state, price, deposit, total, expiresAt, score, txHash } = record
          return {
            id,
            serviceId,
            state,
            price,
            deposit,
            calls: Number(total / price),
            spent: record.spent ?? total,
            expiresAt,
            score,
            txHash,
          }
        })
        const rows = sessions.map(({ id, serviceId, state, calls, spent, deposit, score, expiresAt }) => [
          ...[id, serviceId, state, calls].map(String),
          format(spent),
          format(deposit),
          state === 'closing'
            ? `comes back by ${when(expiresAt)}`
            : score === undefined
              ? ''
              : `rated ${score}`,
        ])
        const heading = ['Session', 'Service', 'State', 'Calls', 'Spent', 'Deposit', '']
        return {
          data: sessions,
          text: rows.length > 0 ? columns([heading, ...rows]) : 'No sessions yet. A paid call opens one.',
        }
      })
    })
}
