'use client'

import { useQuery } from '@tanstack/react-query'
import dynamic from 'next/dynamic'
import { type ReactNode, useState } from 'react'
import * as Amount from '../../../sdk/protocol/Amount.ts'
import { type Outputs, useTRPC } from '../../_trpc/browser.tsx'
import { ButtonLink } from '../../_ui/button.tsx'
import { Card } from '../../_ui/card.tsx'
import { Facts } from '../../_ui/facts.tsx'
import { count } from '../../_ui/figures.ts'
import { Loaded, Skeleton } from '../../_ui/loaded.tsx'
import { Notice } from '../../_ui/notice.tsx'
import { Tabs } from '../../_ui/tabs.tsx'
import type { Choice } from './choice.ts'
import { PackPicker, UpstreamForm } from './sources.tsx'

const ListingForm = dynamic(async () => (await import('./listing-form.tsx')).ListingForm, {
  ssr: false,
  loading: Skeleton,
})

function Terms({ offer: { quotas, stakeNeeded } }: { offer: Outputs['hosting']['offer'] }): ReactNode {
  return (
    <Card title="What you get" description="Move to your own machine at any time, and keep your listings.">
      <Facts
        facts={{
          'Stake needed': stakeNeeded > 0n ? Amount.format(stakeNeeded) : 'You have it',
          Services: count(quotas.services),
          'Tools in each': count(quotas.toolsPerService),
          'Upstream calls at once': count(quotas.callsAtOnce),
          'Requests a minute': count(quotas.requestsPerMinute),
          'Longest call': `${quotas.callSeconds} s`,
          'Largest result': `${quotas.resultBytes / 2 ** 20} MiB`,
        }}
      />
    </Card>
  )
}

export function Wizard(): ReactNode {
  // Read once: the form's own listing could otherwise fill the last place and turn it into a refusal.
  const query = useQuery(useTRPC().hosting.offer.queryOptions(undefined, { staleTime: 'static', gcTime: 0 }))
  const [choice, choose] = useState<Choice>()
  return (
    <Loaded query={query}>
      {(offer) =>
        offer.obstacle ? (
          <Notice
            tone="warn"
            title="A service can't be hosted for this wallet now"
            action={
              <ButtonLink small href="/operate">
                Go to your dashboard
              </ButtonLink>
            }
          >
            {offer.obstacle}
          </Notice>
        ) : (
          <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-3">
            <div className="grid grid-cols-1 gap-4 lg:col-span-2">
              <Card
                title="What to sell"
                description="A hosted node runs none of your code. For a command, use farebox sell."
              >
                <Tabs
                  label="Source"
                  panels={{
                    'Tool pack': <PackPicker packs={offer.packs} chosen={choice?.source} onChoice={choose} />,
                    'MCP server': <UpstreamForm kind="mcp" onChoice={choose} />,
                    'REST API': <UpstreamForm kind="openapi" onChoice={choose} />,
                  }}
                />
              </Card>
              {choice && <ListingForm key={JSON.stringify(choice.source)} choice={choice} offer={offer} />}
            </div>
            <Terms offer={offer} />
          </div>
        )
      }
    </Loaded>
  )
}
