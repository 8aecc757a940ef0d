import { clsx } from 'clsx'
import { type ReactNode, useState } from 'react'
import { Button } from '../_ui/button.tsx'
import { Checkbox, controlClass } from '../_ui/field.tsx'
import { count } from '../_ui/figures.ts'

interface Props {
  tools: readonly { name: string; description?: string }[]
  chosen: readonly string[]
  disabled?: boolean
  onChange(chosen: string[]): void
}

const longList = 8
const mostShown = 100

/** Chooses some of a server's tools. A long list can be searched, and what a search finds chosen at once. */
export function ToolChecklist({ tools, chosen, disabled, onChange }: Props): ReactNode {
  const [text, setText] = useState('')
  const found = tools.filter(({ name }) => name.toLowerCase().includes(text.trim().toLowerCase()))
  const ticked = new Set(chosen)
  const hasAny = found.some(({ name }) => ticked.has(name))

  function tick(some: Props['tools'], isOn: boolean): void {
    const names = new Set(some.map(({ name }) => name))
    onChange([...chosen.filter((name) => !names.has(name)), ...(isOn ? names : [])])
  }

  return (
    <div className="flex flex-col gap-2">
      {tools.length > longList && (
        <div className="flex gap-2">
          <input
            type="search"
            aria-label="Find a tool"
            placeholder={`Find a tool (${count(ticked.size)} of ${count(tools.length)} chosen)`}
            className={clsx(controlClass, 'h-9 min-w-0')}
            value={text}
            onChange={({ target }) => setText(target.value)}
            onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
          />
          <Button disabled={disabled || found.length === 0} onClick={() => tick(found, !hasAny)}>
            {hasAny ? 'Choose none' : 'Choose all'}
          </Button>
        </div>
      )}
      <div className="wrap-anywhere flex max-h-60 flex-wrap gap-x-5 gap-y-2 overflow-y-auto p-1 empty:hidden">
        {found.slice(0, mostShown).map((tool) => (
          <div key={tool.name} className={clsx('min-w-0', tool.description && 'basis-full')}>
            <Checkbox
              label={<code className="text-[13px]">{tool.name}</code>}
              hint={tool.description}
              disabled={disabled}
              checked={ticked.has(tool.name)}
              onChange={({ target }) => tick([tool], target.checked)}
            />
          </div>
        ))}
      </div>
      {found.length > mostShown && (
        <p className="px-1 text-muted text-xs">
          And {count(found.length - mostShown)} more, which a search brings up.
        </p>
      )}
    </div>
  )
}
