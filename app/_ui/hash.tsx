import type { ReactNode } from 'react'
import { CopyButton } from './copy-button.tsx'

export function shorten(value: string): string {
  return value.length > 13 ? `${value.slice(0, 6)}…${value.slice(-4)}` : value
}

/** An address or hash, cut short, with the whole of it one click away. `label` says what it is. */
export function Hash({ value, label }: { value: string; label: string }): ReactNode {
  return (
    <span className="-my-1 inline-flex items-center gap-0.5 whitespace-nowrap font-mono font-normal text-[13px]">
      <span title={value}>{shorten(value)}</span>
      <CopyButton text={value} label={label} />
    </span>
  )
}
