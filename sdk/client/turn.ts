import type { Context } from './context.ts'
import { pause, repeat } from './timing.ts'

const name = 'turn'

/**
 * Runs work on the payer's funds while no other call or process does, so that two deposits never count the
 * same money and two transactions never take one nonce. Resolves to `busy` if another has the turn.
 */
export async function tryTurn<Result>(
  context: Context,
  work: () => Promise<Result>,
): Promise<Result | 'busy'> {
  const { ledger, timing } = context
  const holder = crypto.randomUUID()
  const lease = await ledger.leases.update(name, (before) =>
    before && before.until > Date.now() ? before : { holder, until: Date.now() + timing.lease },
  )
  if (lease?.holder !== holder) return 'busy'
  const stop = repeat(timing.lease / 3, () =>
    ledger.leases.amend(name, (held) =>
      held.holder === holder ? { until: Date.now() + timing.lease } : undefined,
    ),
  )
  try {
    return await work()
  } finally {
    stop()
    await ledger.leases.update(name, (held) => (held?.holder === holder ? undefined : held))
  }
}

export async function awaitTurn(context: Context, work: () => Promise<void>): Promise<void> {
  while ((await tryTurn(context, work)) === 'busy') await pause(50)
}
