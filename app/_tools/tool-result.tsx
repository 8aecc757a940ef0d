import type { ReactNode } from 'react'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { count } from '../_ui/figures.ts'
import { Snippet } from '../_ui/snippet.tsx'

const longest = 200_000
const mostParts = 20

export function JsonSnippet({ label, value }: { label: string; value: unknown }): ReactNode {
  return <Text label={label} text={JSON.stringify(value, null, 2)} />
}

function Text({ label, text }: { label: string; text: string }): ReactNode {
  return (
    <>
      <Snippet label={label} wrap>
        {text.slice(0, longest)}
      </Snippet>
      {text.length > longest && (
        <p className="text-muted text-xs">
          The first {count(longest)} of {count(text.length)} characters.
        </p>
      )}
    </>
  )
}

function Part({ part }: { part: Wire.ToolResult['content'][number] }): ReactNode {
  if (part.type === 'text') return <Text label="the result" text={part.text ?? ''} />
  if (part.type === 'image' && /^image\/(png|jpeg|gif|webp)$/.test(String(part.mimeType))) {
    return (
      <img
        src={`data:${part.mimeType};base64,${part.data}`}
        alt="What the tool returned"
        className="max-h-96 self-start rounded-lg border"
      />
    )
  }
  return <JsonSnippet label="the result" value={part} />
}

/** A seller's result. Its text is shown as text, whatever it looks like. */
export function ToolResult({ result }: { result: Wire.ToolResult }): ReactNode {
  const { content, structuredContent } = result
  return (
    <div className="flex flex-col gap-2">
      {content.slice(0, mostParts).map((part, index) => (
        <Part key={index} part={part} />
      ))}
      {content.length > mostParts && (
        <p className="text-muted text-xs">
          The first {mostParts} of {count(content.length)} parts.
        </p>
      )}
      {content.length === 0 && <JsonSnippet label="the result" value={structuredContent ?? result} />}
    </div>
  )
}
