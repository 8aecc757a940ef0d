import { clsx } from 'clsx'
import type { ReactNode } from 'react'

/** Stands in for a logo, which a stranger's listing can't supply. `seed` picks the hue. */
export function Monogram({ name, seed, large }: { name: string; seed: bigint; large?: boolean }): ReactNode {
  const hue = Number((seed * 137n + 125n) % 360n)
  return (
    <span
      aria-hidden
      className={clsx(
        'grid shrink-0 place-items-center font-semibold',
        large ? 'size-14 rounded-2xl text-2xl' : 'size-10 rounded-xl text-base',
      )}
      style={{
        background: `light-dark(oklch(0.95 0.035 ${hue}), oklch(0.29 0.05 ${hue}))`,
        color: `light-dark(oklch(0.42 0.11 ${hue}), oklch(0.86 0.09 ${hue}))`,
      }}
    >
      {/[\p{L}\p{N}]/u.exec(name)?.[0].toUpperCase() ?? '#'}
    </span>
  )
}
