import { ChevronRight } from 'lucide-react'
import type { ReactNode } from 'react'
import type * as Wire from '../../../sdk/protocol/Wire.ts'
import { valueLabel } from '../../_tools/field-text.ts'
import { type Parameter, parametersOf } from '../../_tools/parameters.ts'
import { Badge } from '../../_ui/badge.tsx'
import { Card } from '../../_ui/card.tsx'
import { Empty } from '../../_ui/empty.tsx'
import { JsonSnippet } from '../../_ui/snippet.tsx'
import { Tabs } from '../../_ui/tabs.tsx'

function Parameters({ parameters }: { parameters: Parameter[] }): ReactNode {
  if (parameters.length === 0) return <p className="text-muted">None are named.</p>
  return (
    <dl className="divide-y rounded-lg border text-[13px]">
      {parameters.map(({ name, type, required, description, choices, fallback }) => (
        <div key={name} className="px-3 py-2.5">
          <dt>
            <code className="font-medium">{name}</code> <span className="ml-1 text-muted">{type}</span>{' '}
            {required && <span className="ml-1 text-warn text-xs">required</span>}
          </dt>
          <dd className="text-muted">
            {description}
            {choices.length > 0 && type !== 'boolean' && ` One of: ${choices.map(valueLabel).join(', ')}.`}
            {fallback !== undefined && ` Default: ${valueLabel(fallback)}.`}
          </dd>
        </div>
      ))}
    </dl>
  )
}

function Schemas({ tool: { name, inputSchema, outputSchema } }: { tool: Wire.Tool }): ReactNode {
  const [takes, gives] = [parametersOf(inputSchema), parametersOf(outputSchema)]
  return (
    <Tabs
      label={`The schemas of ${name}`}
      panels={{
        ...(takes && { Arguments: <Parameters parameters={takes} /> }),
        ...(gives && { Result: <Parameters parameters={gives} /> }),
        'JSON Schema': <JsonSnippet label="the schema" value={{ inputSchema, outputSchema }} />,
      }}
    />
  )
}

export function Tools({ tools, hasOthers }: { tools: Wire.Tool[]; hasOthers: boolean }): ReactNode {
  return (
    <Card title="Tools" description="As the seller describes them." flush>
      {tools.length === 0 &&
        (hasOthers ? (
          <Empty title="No tool matches">Try part of a name, or fewer words.</Empty>
        ) : (
          <Empty title="No tools are known">They are read from the endpoint when it answers.</Empty>
        ))}
      <div className="divide-y">
        {tools.map((tool, index) => (
          <details key={tool.name} open={index === 0} className="group">
            <summary className="flex list-none items-start gap-2 px-4 py-3 -outline-offset-2 sm:px-5">
              <ChevronRight className="mt-0.5 size-4 shrink-0 text-muted group-open:rotate-90" />
              <span className="min-w-0 flex-1">
                <code className="mr-2 font-semibold">{tool.name}</code>
                {tool.annotations?.readOnlyHint && <Badge>Read-only</Badge>}
                <span className="mt-0.5 line-clamp-1 whitespace-pre-line text-[13px] text-muted group-open:line-clamp-none">
                  {tool.description}
                </span>
              </span>
            </summary>
            <div className="px-4 pb-4 sm:pr-5 sm:pl-11">
              <Schemas tool={tool} />
            </div>
          </details>
        ))}
      </div>
    </Card>
  )
}
