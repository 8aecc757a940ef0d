import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { OperatorPage } from '../../server/catalogue/operator.ts'
import type { Overview } from '../../server/hosting/dashboard/overview.ts'
import { Button, ButtonLink } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Facts } from '../_ui/facts.tsx'
import { plural } from '../_ui/figures.ts'
import { Hash } from '../_ui/hash.tsx'
import { usePlans } from '../_wallet/transaction.tsx'
import { ether } from './ether.ts'

export function Standing({ operator, overview }: { operator: OperatorPage; overview: Overview }): ReactNode {
  const transact = usePlans(() => import('./plans.tsx'))
  const missing = overview.minimumStake - operator.stake
  return (
    <Card
      title="Stake and keys"
      action={
        <>
          {missing > 0n && (
            <Button small variant="primary" onClick={() => transact(({ stakePlan }) => stakePlan(missing))}>
              Stake {Amount.format(missing)} more
            </Button>
          )}
          <ButtonLink small href="/stake">
            Manage stake
          </ButtonLink>
          <ButtonLink small href={`/operators/${operator.address}`}>
            Public page
          </ButtonLink>
        </>
      }
    >
      <Facts
        facts={{
          'Own stake': Amount.format(operator.stake),
          Delegated: `${Amount.format(operator.delegated)} from ${plural(operator.delegatorCount, 'delegator')}`,
          'Largest delegators':
            operator.delegators.length === 0
              ? undefined
              : operator.delegators.slice(0, 5).map(({ address, amount }) => (
                  <span key={address} className="block py-0.5">
                    <Hash value={address} label="the delegator's address" /> {Amount.format(amount)}
                  </span>
                )),
          'Hot key': <Hash value={operator.hotKey} label="your hot key's address" />,
          'Its gas': overview.fuel ? ether(overview.fuel.balance) : undefined,
        }}
      />
    </Card>
  )
}
