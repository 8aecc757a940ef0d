import type { ReactNode } from 'react'
import * as Amount from '../../../../sdk/protocol/Amount.ts'
import type * as Voucher from '../../../../sdk/protocol/Voucher.ts'
import { ToolResult } from '../../../_tools/tool-result.tsx'
import { Badge } from '../../../_ui/badge.tsx'
import { Facts } from '../../../_ui/facts.tsx'
import { milliseconds } from '../../../_ui/figures.ts'
import { Hash } from '../../../_ui/hash.tsx'
import { JsonSnippet } from '../../../_ui/snippet.tsx'
import { Tabs } from '../../../_ui/tabs.tsx'
import type { Outcome } from './till.ts'

function VoucherPanel({ voucher }: { voucher: Voucher.Signed }): ReactNode {
  return (
    <>
      <p className="mb-3 text-[13px] text-muted">
        Your browser signed this running total. It replaces the one before, and the seller redeems only the
        last.
      </p>
      <Facts
        facts={{
          Session: voucher.sessionId.toString(),
          'Running total': Amount.format(voucher.cumulativeAmount),
          Signature: <Hash value={voucher.signature} label="the signature" />,
        }}
      />
    </>
  )
}

export function OutcomePanel({ outcome }: { outcome: Outcome }): ReactNode {
  const { result, cost, voucher, exchange } = outcome
  return (
    <div className="flex flex-col gap-3">
      <p role="status" className="flex items-center gap-2 text-[13px] text-muted">
        {result.isError ? (
          <Badge tone="warn">The tool reported an error, so it was free</Badge>
        ) : (
          <Badge tone="good">{cost > 0n ? `Paid ${Amount.format(cost)}` : 'Free'}</Badge>
        )}
        {milliseconds(outcome.milliseconds)}
      </p>
      <Tabs
        label="What happened"
        panels={{
          Result: <ToolResult result={result} />,
          ...(voucher && { Voucher: <VoucherPanel voucher={voucher} /> }),
          Exchange: (
            <ol className="flex max-h-[28rem] flex-col gap-3 overflow-y-auto">
              {exchange.map(({ title, body }, index) => (
                <li key={index}>
                  <p className="mb-1 font-medium text-[13px]">
                    {index + 1}. {title}
                  </p>
                  <JsonSnippet label="the message" value={body} />
                </li>
              ))}
            </ol>
          ),
        }}
      />
    </div>
  )
}
