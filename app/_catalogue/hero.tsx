import { ArrowRight, Coins, type LucideIcon, ReceiptText, ShieldCheck } from 'lucide-react'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import type { Overview } from '../../server/catalogue/overview.ts'
import { ButtonLink } from '../_ui/button.tsx'
import { count } from '../_ui/figures.ts'

const promises: [LucideIcon, string, string][] = [
  [
    ShieldCheck,
    'A budget it cannot exceed',
    'The chain enforces the total, the daily cap and the top price.',
  ],
  [Coins, 'No accounts or API keys', 'One deposit, then a signed voucher for each call.'],
  [ReceiptText, 'Failed calls are free', 'You pay for results, and the rest comes back.'],
]

export function Hero({
  overview,
  firstService,
}: {
  overview: Overview
  firstService: bigint | undefined
}): ReactNode {
  const totals = {
    'Live services': count(overview.liveServices),
    Tools: count(overview.tools),
    'Paid calls': count(overview.calls),
    Settled: Amount.format(overview.volume),
  }
  return (
    <div className="grid grid-cols-1 items-center gap-x-12 gap-y-6 lg:grid-cols-[1fr_28rem] lg:py-2">
      <div>
        <h1 className="font-semibold text-4xl leading-[1.08] tracking-[-0.035em] sm:text-5xl">
          Tools for agents,
          <br />
          <span className="text-accent">paid by the call.</span>
        </h1>
        <p className="mt-4 max-w-lg text-base text-muted">
          Give Claude, Cursor or your own agent a budget in USDC. It finds MCP tools here and pays for each
          result, down to a fraction of a cent.
        </p>
        <div className="mt-6 flex flex-wrap gap-2">
          <ButtonLink href="/connect" prefetch={false} variant="primary">
            Connect your agent <ArrowRight />
          </ButtonLink>
          {firstService !== undefined && (
            <ButtonLink href={`/services/${firstService}#playground`} prefetch={false}>
              Try a paid call
            </ButtonLink>
          )}
        </div>
      </div>
      <div className="panel shadow-xs">
        <ul className="flex flex-col gap-3.5 border-b border-dashed p-5 max-lg:hidden">
          {promises.map(([Icon, title, text]) => (
            <li key={title} className="flex items-center gap-3">
              <span className="grid size-9 shrink-0 place-items-center rounded-lg bg-accent-soft text-accent">
                <Icon className="size-4.5" />
              </span>
              <p className="font-medium">
                {title}
                <span className="block font-normal text-muted text-xs">{text}</span>
              </p>
            </li>
          ))}
        </ul>
        <dl className="flex flex-wrap justify-between gap-x-4 gap-y-2 px-5 py-3.5">
          {Object.entries(totals).map(([label, value]) => (
            <div key={label} className="min-w-0">
              <dt className="text-muted text-xs">{label}</dt>
              <dd className="font-semibold text-lg tracking-tight">{value}</dd>
            </div>
          ))}
        </dl>
      </div>
    </div>
  )
}
