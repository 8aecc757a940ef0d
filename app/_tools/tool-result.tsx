import { Download } from 'lucide-react'
import type { ReactNode } from 'react'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import { Button } from '../_ui/button.tsx'
import { download } from '../_ui/download.ts'
import { count } from '../_ui/figures.ts'
import { JsonSnippet, longestShown, Snippet } from '../_ui/snippet.tsx'

const mostParts = 20

function Part({ part, longest }: { part: Wire.ToolResult['content'][number]; longest: number }): ReactNode {
  if (part.type === 'text') {
    return (
      <Snippet wrap label="the result" longest={longest}>
        {part.text ?? ''}
      </Snippet>
    )
  }
  if (part.type === 'image' && /^image\/(png|jpeg|gif|webp)$/.test(String(part.mimeType))) {
    return (
      <img
        src={`data:${part.mimeType};base64,${part.data}`}
        alt="What the tool returned"
        className="max-h-96 self-start rounded-lg border"
      />
    )
  }
  return <JsonSnippet label="the result" value={part} longest={longest} />
}

/** A seller's result. Its text is shown as text, whatever it looks like. */
export function ToolResult({ result }: { result: Wire.ToolResult }): ReactNode {
  const { content, structuredContent } = result
  const parts = content.slice(0, mostParts)
  // The first part is usually the answer, so only those after it share their room.
  const roomOf = (index: number): number => Math.ceil(longestShown / (index === 0 ? 1 : parts.length - 1))
  return (
    <div className="flex flex-col gap-2">
      {parts.map((part, index) => (
        <Part key={index} part={part} longest={roomOf(index)} />
      ))}
      {content.length > mostParts && (
        <p className="flex items-center gap-2 text-muted text-xs">
          The first {mostParts} of {count(content.length)} parts.
          <Button small onClick={() => download('result.json', 'application/json', JSON.stringify(result))}>
            <Download /> Download all
          </Button>
        </p>
      )}
      {content.length === 0 && <JsonSnippet label="the result" value={structuredContent ?? result} />}
    </div>
  )
}
