import type * as Wire from '../../sdk/protocol/Wire.ts'

/** A result as text: its text parts, or failing those, its JSON. */
export function textOf({ content, structuredContent }: Wire.ToolResult): string {
  const texts = content.flatMap(({ type, text }) => (type === 'text' && text !== undefined ? [text] : []))
  if (texts.length > 0) return texts.join('\n')
  return structuredContent === undefined && content.length === 0
    ? ''
    : JSON.stringify(structuredContent ?? content)
}
