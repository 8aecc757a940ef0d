import type { Site } from '../../_shell/site.tsx'
import { awaitIndex, runPlan } from '../../_wallet/run-plan.ts'
import type { Step } from '../../_wallet/steps.ts'
import { closeSessions } from '../../budgets/closing.ts'
import { revokeKeyStep } from '../../budgets/plans.tsx'
import type { Grant } from '../grant.ts'
import { readMoney } from '../queries.ts'
import { isAtStake } from './at-stake.ts'

/** Keys first, so that none opens a session behind the closing of the others. */
export async function endMoney(site: Site, grant: Grant): Promise<void> {
  const money = await readMoney(grant)
  if (!isAtStake(money)) return
  const close: Step = {
    label: 'Close the open sessions',
    async run(tools) {
      const { keys, open } = await readMoney(grant)
      await closeSessions(tools, [
        ...new Set([...open.map(({ id }) => id), ...keys.flatMap((key) => key.open)]),
      ])
    },
  }
  const steps = [...money.keys.filter(({ revoked }) => !revoked).map(({ key }) => revokeKeyStep(key)), close]
  await runPlan(site, { steps })
  await awaitIndex()
}
