import { useMutation } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import type { PackWares } from '../../../server/hosting/host/desk.ts'
import type { Source, UpstreamSource } from '../../../server/hosting/source.ts'
import { rpc } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { TextField } from '../../_ui/field.tsx'
import { Notice } from '../../_ui/notice.tsx'
import type { Choice } from './choice.ts'

interface Chooser {
  onChoice(choice: Choice | undefined): void
}

export function PackPicker(props: Chooser & { packs: PackWares[]; chosen: Source | undefined }): ReactNode {
  const { packs, chosen, onChoice } = props
  return (
    <div role="radiogroup" aria-label="Tool pack" className="grid grid-cols-1 gap-2 sm:grid-cols-2">
      {packs.map(({ key, ...pack }) => (
        <label
          key={key}
          className="flex cursor-pointer items-start gap-2.5 rounded-lg border p-3 hover:bg-sunken has-checked:border-accent"
        >
          <input
            type="radio"
            name="pack"
            className="mt-0.5 size-4 shrink-0 accent-accent"
            checked={chosen?.kind === 'pack' && chosen.pack === key}
            onChange={() => onChoice({ ...pack, source: { kind: 'pack', pack: key }, notes: [] })}
          />
          <span className="min-w-0 font-medium">
            {pack.name}
            <span className="mt-0.5 block font-normal text-muted text-xs">{pack.summary}</span>
          </span>
        </label>
      ))}
    </div>
  )
}

const wording = {
  mcp: {
    label: 'Server URL',
    placeholder: 'https://example.com/mcp',
    hint: 'A public MCP server over Streamable HTTP. All buyers share one session with it.',
    header: 'Left empty, the key is sent as a bearer token.',
  },
  openapi: {
    label: 'OpenAPI document URL',
    placeholder: 'https://example.com/openapi.json',
    hint: 'OpenAPI 3, as JSON or YAML. Each operation becomes a tool.',
    header: 'Left empty, the key goes where the document says.',
  },
}

export function UpstreamForm({ kind, onChoice }: Chooser & Pick<UpstreamSource, 'kind'>): ReactNode {
  const { header, ...urlField } = wording[kind]
  const reading = useMutation({
    async mutationFn(form: FormData) {
      const field = (name: string): string | undefined => String(form.get(name)).trim() || undefined
      const source = { kind, url: field('url') ?? '', key: field('key'), header: field('header') }
      const found = await rpc.hosting.inspect.mutate(source)
      onChoice({ ...found, source, category: kind === 'mcp' ? 'mcp:tools' : 'mcp:api', price: 1000n })
    },
  })
  return (
    <form
      className="flex flex-col gap-4"
      onChange={() => onChoice(undefined)}
      onSubmit={(event) => {
        event.preventDefault()
        reading.mutate(new FormData(event.currentTarget))
      }}
    >
      <TextField {...urlField} name="url" inputMode="url" autoComplete="off" required />
      <div className="grid grid-cols-1 gap-4 sm:grid-cols-2">
        <TextField
          label="Key, if it needs one"
          name="key"
          type="password"
          autoComplete="off"
          hint="Kept encrypted, and never shown again."
        />
        <TextField label="Header for the key" name="header" autoComplete="off" hint={header} />
      </div>
      {reading.error && (
        <Notice tone="bad" title="Its tools could not be read">
          {reading.error.message}
        </Notice>
      )}
      <Button type="submit" busy={reading.isPending} className="self-start">
        Read its tools
      </Button>
    </form>
  )
}
