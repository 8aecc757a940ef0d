import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import { CopyButton } from './copy-button.tsx'
import { count } from './figures.ts'

/** Laying out much more would freeze the page. */
export const longestShown = 200_000

/** Code or data to read and copy. `wrap` suits prose and one-line commands. */
export function Snippet({
  label,
  wrap,
  longest = longestShown,
  children,
}: {
  label: string
  wrap?: boolean
  /** Only so many characters are shown. All are copied. */
  longest?: number
  children: string
}): ReactNode {
  return (
    <div className="flex min-w-0 flex-wrap items-start rounded-lg border bg-sunken">
      <pre
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll long code.
        tabIndex={0}
        className={clsx(
          'max-h-96 min-w-0 flex-1 overflow-auto rounded-lg p-3 font-mono text-[12.5px] leading-5',
          wrap && 'wrap-anywhere whitespace-pre-wrap',
        )}
      >
        {children.slice(0, longest)}
      </pre>
      <span className="p-2.5 pl-0">
        <CopyButton text={children} label={label} />
      </span>
      {children.length > longest && (
        <p className="basis-full border-t px-3 py-2 text-muted text-xs">
          The first {count(longest)} of {count(children.length)} characters. Copying takes them all.
        </p>
      )}
    </div>
  )
}

export function JsonSnippet({
  value,
  ...props
}: {
  label: string
  value: unknown
  longest?: number
}): ReactNode {
  return (
    <Snippet wrap {...props}>
      {JSON.stringify(value, null, 2)}
    </Snippet>
  )
}
