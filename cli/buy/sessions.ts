import { when } from '../../sdk/bridge/wording.ts'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { type JsonFlag, pairedShop, report } from './shopping.ts'

const heading = ['Session', 'Service', 'State', 'Calls', 'Spent', 'Deposit', '']

export function sessions(flags: JsonFlag & { settle?: true }): Promise<void> {
  return report(flags, async () => {
    const { client } = await pairedShop().buyer()
    if (flags.settle) await client.settle()
    const data = (await client.sessions()).map((record) => {
      const { id, serviceId, state, price, deposit, total, spent = total, expiresAt, score, txHash } = record
      const calls = Number(total / price)
      return { id, serviceId, state, price, deposit, calls, spent, expiresAt, score, txHash }
    })
    const rows = data.map(({ id, serviceId, state, calls, spent, deposit, score, expiresAt }) => [
      ...[id, serviceId, state, calls].map(String),
      ...[spent, deposit].map(Amount.format),
      state === 'closing' ? `comes back by ${when(expiresAt)}` : score === undefined ? '' : `rated ${score}`,
    ])
    return {
      data,
      text: rows.length > 0 ? columns([heading, ...rows]) : 'No sessions yet. A paid call opens one.',
    }
  })
}

function columns(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? []
  return rows
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('  ')
        .trimEnd(),
    )
    .join('\n')
}
