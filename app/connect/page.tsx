import type { Metadata } from 'next'
import type { ReactNode } from 'react'
import * as Deployment from '../../sdk/protocol/Deployment.ts'
import * as Pairing from '../../sdk/protocol/Pairing.ts'
import { requestContext } from '../_trpc/server.ts'
import { Card } from '../_ui/card.tsx'
import { Notice } from '../_ui/notice.tsx'
import { type SearchParams, toQuery } from '../_ui/pager.tsx'
import { Screen } from '../_ui/screen.tsx'
import { Approval } from './approval.tsx'
import { Guide } from './guide.tsx'

export const metadata: Metadata = { title: 'Connect an agent' }

const assurances = {
  'It cannot overspend':
    'The chain enforces the budget, the daily cap, the top price and the expiry. Nothing that the agent can call raises them.',
  'It never holds your wallet': 'Its own key can only pay for tool calls. It needs no ETH.',
  'The money stays yours':
    'It sits in your smart account until it is spent. Withdraw it or revoke the key whenever you like.',
}

function readLink(query: URLSearchParams): Pairing.Request | Pairing.InvalidLinkError | undefined {
  try {
    return query.has('key') ? Pairing.parse(query) : undefined
  } catch (error) {
    if (error instanceof Pairing.InvalidLinkError) return error
    throw error
  }
}

export default async function ConnectPage(props: {
  searchParams: Promise<SearchParams>
}): Promise<ReactNode> {
  const { env } = await requestContext()
  const link = readLink(toQuery(await props.searchParams))
  const request = link instanceof Error ? undefined : link
  return (
    <Screen
      title={request ? 'Approve a budget' : 'Connect an agent'}
      description="Set a budget once. Your agent then finds tools here and pays for them by itself."
    >
      {link instanceof Error && (
        <Notice tone="bad" title="This link can't be used">
          {link.message}
        </Notice>
      )}
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-3">
        <div className="flex flex-col gap-4 lg:col-span-2">
          {request ? (
            <Approval key={request.key} request={request} query={`${Pairing.toQuery(request)}`} />
          ) : (
            <Guide market={env.origin} local={Deployment.isLocal(env.deployment)} />
          )}
        </div>
        <Card title="What you are agreeing to">
          <dl className="flex flex-col gap-4">
            {Object.entries(assurances).map(([title, text]) => (
              <div key={title}>
                <dt className="font-medium">{title}</dt>
                <dd className="mt-0.5 text-[13px] text-muted">{text}</dd>
              </div>
            ))}
          </dl>
        </Card>
      </div>
    </Screen>
  )
}
