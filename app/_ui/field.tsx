import { clsx } from 'clsx'
import { ChevronDown } from 'lucide-react'
import { type ComponentProps, type ReactNode, useId } from 'react'

export interface Labelled {
  label: ReactNode
  hint?: ReactNode
  error?: string
}

interface Control {
  id: string
  className: string
  'aria-invalid': boolean
  'aria-describedby': string | undefined
}

/** Below 16 px, a phone zooms in on the control that has the focus. */
export const controlClass =
  'w-full rounded-lg border border-edge bg-surface px-3 text-base shadow-xs placeholder:text-muted focus-visible:outline-offset-0 disabled:opacity-55 aria-invalid:border-bad sm:text-sm'

/** For a field that takes a URL, an address or a name, which a phone must not correct. */
export const verbatim = { autoComplete: 'off', autoCapitalize: 'off', spellCheck: false }

/** Ties a label, a hint and an error to the control that `children` draws. */
export function Field({
  label,
  hint,
  error,
  children,
}: Labelled & { children: (control: Control) => ReactNode }): ReactNode {
  const id = useId()
  const note = error ?? hint
  return (
    <div className="flex min-w-0 flex-col gap-1.5">
      <label htmlFor={id} className="font-medium text-[13px]">
        {label}
      </label>
      {children({
        id,
        className: controlClass,
        'aria-invalid': error !== undefined,
        'aria-describedby': note ? `${id}-note` : undefined,
      })}
      {note && (
        <p
          id={`${id}-note`}
          role={error && 'alert'}
          className={clsx('text-xs', error ? 'text-bad' : 'text-muted')}
        >
          {note}
        </p>
      )}
    </div>
  )
}

export function TextField({
  label,
  hint,
  error,
  className,
  ...props
}: Labelled & ComponentProps<'input'>): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => <input {...control} {...props} className={clsx(control.className, 'h-9', className)} />}
    </Field>
  )
}

export function TextArea({
  label,
  hint,
  error,
  className,
  ...props
}: Labelled & ComponentProps<'textarea'>): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => (
        <textarea
          {...control}
          {...props}
          className={clsx(control.className, 'field-sizing-content max-h-80 min-h-20 py-2', className)}
        />
      )}
    </Field>
  )
}

export function SelectField({
  label,
  hint,
  error,
  ...props
}: Labelled & ComponentProps<'select'>): ReactNode {
  return (
    <Field label={label} hint={hint} error={error}>
      {(control) => (
        <div className="relative">
          <select
            {...control}
            {...props}
            className={clsx(control.className, 'h-9 appearance-none truncate pr-8')}
          />
          <ChevronDown className="pointer-events-none absolute top-2.5 right-2.5 size-4 text-muted" />
        </div>
      )}
    </Field>
  )
}

export function Checkbox({
  label,
  hint,
  ...props
}: Omit<Labelled, 'error'> & ComponentProps<'input'>): ReactNode {
  return (
    <label className="flex min-w-0 items-start gap-2.5">
      <input type="checkbox" {...props} className="mt-0.5 size-4 shrink-0 accent-accent" />
      <span className="min-w-0">
        {label}
        {hint && <span className="block text-muted text-xs">{hint}</span>}
      </span>
    </label>
  )
}
