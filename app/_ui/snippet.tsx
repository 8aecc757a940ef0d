import { clsx } from 'clsx'
import type { ReactNode } from 'react'
import { CopyButton } from './copy-button.tsx'

/** Code or data to read and copy. `wrap` suits prose and one-line commands. */
export function Snippet({
  label,
  wrap,
  children,
}: {
  label: string
  wrap?: boolean
  children: string
}): ReactNode {
  return (
    <div className="flex min-w-0 items-start rounded-lg border bg-sunken">
      <pre
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard must be able to scroll long code.
        tabIndex={0}
        className={clsx(
          'max-h-96 min-w-0 flex-1 overflow-auto rounded-lg p-3 font-mono text-[12.5px] leading-5',
          wrap && 'wrap-anywhere whitespace-pre-wrap',
        )}
      >
        {children}
      </pre>
      <span className="p-2.5 pl-0">
        <CopyButton text={children} label={label} />
      </span>
    </div>
  )
}
