'use client'

import { useMutation } from '@tanstack/react-query'
import { type ChangeEvent, type ReactNode, useState } from 'react'
import type { ModelAccess } from '../../../server/agents/models.ts'
import { useTRPC } from '../../_trpc/browser.tsx'
import { Button } from '../../_ui/button.tsx'
import { Dialog } from '../../_ui/dialog.tsx'
import { SelectField, TextField } from '../../_ui/field.tsx'
import { Notice } from '../../_ui/notice.tsx'

const urls = { anthropic: 'https://api.anthropic.com/v1', 'openai-compatible': '' }

export function ModelDialog({
  onAdded,
  onClose,
}: {
  onAdded(id: string): Promise<void>
  onClose(): void
}): ReactNode {
  const [model, setModel] = useState<ModelAccess>({
    provider: 'anthropic',
    url: urls.anthropic,
    name: '',
    apiKey: '',
  })
  const add = useMutation(useTRPC().models.add.mutationOptions({ onSuccess: onAdded, gcTime: 0 }))
  const bound = (
    field: keyof ModelAccess,
  ): { value: string; onChange(event: ChangeEvent<HTMLInputElement>): void } => ({
    value: model[field],
    onChange: ({ target }) => setModel({ ...model, [field]: target.value }),
  })
  return (
    <Dialog
      title="Add a model"
      description="Its key is stored encrypted, is sent only to this URL, and is never shown again."
      onClose={onClose}
    >
      <form
        className="flex flex-col gap-4"
        onSubmit={(event) => {
          event.preventDefault()
          // React would pass the event on through the portal, to the builder's form.
          event.stopPropagation()
          add.mutate(model)
        }}
      >
        <SelectField
          label="Provider"
          value={model.provider}
          onChange={({ target }) => {
            const provider = target.value as ModelAccess['provider']
            setModel({ ...model, provider, url: urls[provider] })
          }}
        >
          <option value="anthropic">Anthropic</option>
          <option value="openai-compatible">OpenAI-compatible</option>
        </SelectField>
        <TextField
          required
          label="Base URL"
          hint="A public https address."
          placeholder="https://api.example.com/v1"
          inputMode="url"
          {...bound('url')}
        />
        <TextField
          required
          label="Model name"
          hint="As the provider's API spells it. It must be able to call tools."
          autoCapitalize="none"
          {...bound('name')}
        />
        <TextField
          label="API key"
          type="password"
          autoComplete="off"
          required={model.provider === 'anthropic'}
          {...bound('apiKey')}
        />
        {add.error && <Notice tone="bad">{add.error.message}</Notice>}
        <Button type="submit" variant="primary" busy={add.isPending} className="self-end">
          Add
        </Button>
      </form>
    </Dialog>
  )
}
