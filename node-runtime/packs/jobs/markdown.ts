import { micromark } from 'micromark'
import { gfm, gfmHtml } from 'micromark-extension-gfm'
import Turndown from 'turndown'

/** micromark escapes raw HTML and drops script URLs unless it is told otherwise. */
export function markdownToHtml({ markdown }: { markdown: string }): string {
  return micromark(markdown, { extensions: [gfm()], htmlExtensions: [gfmHtml()] })
}

export function htmlToMarkdown({ html }: { html: string }): string {
  return new Turndown({ headingStyle: 'atx', codeBlockStyle: 'fenced', bulletListMarker: '-' })
    .remove(['script', 'style', 'noscript', 'title'])
    .keep(['table'])
    .turndown(html)
}
