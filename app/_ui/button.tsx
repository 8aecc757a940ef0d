import { clsx } from 'clsx'
import { LoaderCircle } from 'lucide-react'
import Link from 'next/link'
import type { ComponentProps, ReactNode } from 'react'

const variants = {
  primary: 'bg-accent text-on-accent hover:bg-accent/90',
  secondary: 'border border-edge bg-surface shadow-xs hover:bg-sunken',
  quiet: 'text-muted hover:bg-sunken hover:text-ink',
  danger: 'border border-edge bg-surface text-bad shadow-xs hover:bg-bad-soft',
}

interface Look {
  variant?: keyof typeof variants
  small?: boolean
  className?: string
}

export function buttonClass({ variant = 'secondary', small, className }: Look = {}): string {
  return clsx(
    'inline-flex shrink-0 items-center justify-center gap-1.5 whitespace-nowrap rounded-lg font-medium disabled:opacity-55 [&_svg]:size-4',
    small ? 'h-8 px-2.5 text-[13px]' : 'h-9 px-3.5',
    variants[variant],
    className,
  )
}

export function Button({
  variant,
  small,
  className,
  busy,
  disabled,
  children,
  ...props
}: Look & ComponentProps<'button'> & { busy?: boolean }): ReactNode {
  return (
    <button
      type="button"
      disabled={disabled || busy}
      className={buttonClass({ variant, small, className })}
      {...props}
    >
      {busy && <LoaderCircle className="motion-safe:animate-spin" />}
      {children}
    </button>
  )
}

export function ButtonLink({
  variant,
  small,
  className,
  ...props
}: Look & ComponentProps<typeof Link>): ReactNode {
  return <Link className={buttonClass({ variant, small, className })} {...props} />
}
