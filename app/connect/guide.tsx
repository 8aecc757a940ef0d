import { Download } from 'lucide-react'
import type { ReactNode } from 'react'
import { buttonClass } from '../_ui/button.tsx'
import { Card } from '../_ui/card.tsx'
import { Snippet } from '../_ui/snippet.tsx'
import { Tabs } from '../_ui/tabs.tsx'

function Steps({ steps }: { steps: Record<string, ReactNode> }): ReactNode {
  return (
    <ol className="mt-5 flex flex-col gap-6">
      {Object.entries(steps).map(([title, body], index) => (
        <li key={title} className="flex gap-3">
          <span
            aria-hidden
            className="grid size-6 shrink-0 place-items-center rounded-full bg-accent-soft font-semibold text-accent text-xs"
          >
            {index + 1}
          </span>
          <div className="flex min-w-0 flex-1 flex-col gap-2">
            <h3 className="font-medium leading-6">{title}</h3>
            {body}
          </div>
        </li>
      ))}
    </ol>
  )
}

function Note({ children }: { children: ReactNode }): ReactNode {
  return <p className="text-[13px] text-muted">{children}</p>
}

function Command({ children }: { children: string }): ReactNode {
  return (
    <Snippet label="the command" wrap>
      {children}
    </Snippet>
  )
}

const ask = (
  <Note>
    Try “Search Farebox for a tool that turns Markdown into HTML, and use it.” Each result says what it cost
    and what is left.
  </Note>
)

export function Guide({ market, local }: { market: string; local: boolean }): ReactNode {
  const pairing = (flags: string): Record<string, ReactNode> => ({
    'Download the bridge': (
      <>
        <Command>{`curl -fO ${market}/connect/farebox.mjs`}</Command>
        <Note>
          It is{' '}
          <a href="/connect/farebox.mjs" download className="link">
            one file
          </a>
          , and needs only Node 20.19 or later.
        </Note>
      </>
    ),
    'Pair it with a budget': (
      <>
        <Command>{`node farebox.mjs connect --market ${market} --budget 5${flags}`}</Command>
        <Note>
          It makes a key on your machine, and opens this page for you to approve the budget.
          {local && (
            <>
              {' '}
              Add <code className="whitespace-nowrap">--demo</code> to fund it with test money and no browser.
            </>
          )}
        </Note>
      </>
    ),
  })
  const desktop = {
    'Install the extension': (
      <>
        <a
          href="/connect/farebox.mcpb"
          download
          className={buttonClass({ variant: 'primary', className: 'self-start' })}
        >
          <Download /> Download farebox.mcpb
        </a>
        <Note>Open the file with Claude Desktop.</Note>
      </>
    ),
    'Approve a budget': (
      <Note>Ask Claude for its Farebox budget. It answers with a link to this page, where you set one.</Note>
    ),
    'Ask for a tool': ask,
  }
  const shell = <Command>{`node farebox.mjs search markdown`}</Command>
  return (
    <Card title="Set it up" description="Choose where your agent runs.">
      <Tabs
        label="Where your agent runs"
        panels={{
          'Claude Code': (
            <Steps
              steps={{ ...pairing(' --install claude-code'), 'Restart Claude Code, and ask for a tool': ask }}
            />
          ),
          'Claude Desktop': <Steps steps={desktop} />,
          Cursor: (
            <Steps steps={{ ...pairing(' --install cursor'), 'Restart Cursor, and ask for a tool': ask }} />
          ),
          Other: (
            <Steps
              steps={{
                ...pairing(''),
                'Add the config that it prints to any MCP client, or use your shell': shell,
              }}
            />
          ),
        }}
      />
    </Card>
  )
}
