import Link from 'next/link'
import type { ReactNode } from 'react'
import type * as Wire from '../../../sdk/protocol/Wire.ts'
import type { Card as Service } from '../../../server/catalogue/card.ts'
import { resources } from '../../../server/context.ts'
import { Card } from '../../_ui/card.tsx'
import { Snippet } from '../../_ui/snippet.tsx'
import { Tabs } from '../../_ui/tabs.tsx'
import { examples } from './examples.ts'

function Example({ code, children }: { code: string; children: ReactNode }): ReactNode {
  return (
    <>
      <p className="mb-2 text-[13px] text-muted">{children}</p>
      <Snippet label="the example" wrap>
        {code}
      </Snippet>
    </>
  )
}

export function Snippets({ service, tool }: { service: Service; tool: Wire.Tool }): ReactNode {
  const { bridge, sdk, x402, curl } = examples(service, tool, resources().env.deployment)
  return (
    <Card title="Call it from elsewhere">
      <Tabs
        label="Ways to call it"
        panels={{
          Bridge: (
            <Example code={bridge}>
              Once you have{' '}
              <Link href="/connect" className="link">
                connected a budget
              </Link>
              , Claude and Cursor find this tool by themselves. So can your shell:
            </Example>
          ),
          SDK: (
            <Example code={sdk}>
              The SDK pays from the budget that this machine is connected to. It is on no registry: run{' '}
              <code>npm pack ./sdk</code> in a checkout of Farebox, and install that file.
            </Example>
          ),
          x402: (
            <Example code={x402}>
              Any x402 client can pay by the call, with no session and no gas. Each call waits for its block.
            </Example>
          ),
          curl: (
            <Example code={curl}>
              Listing tools is free. A call with no voucher gets a 402 that says what to pay.
            </Example>
          ),
        }}
      />
    </Card>
  )
}
