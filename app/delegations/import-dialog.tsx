import { useMutation } from '@tanstack/react-query'
import { useRouter } from 'next/navigation'
import { type ReactNode, useState } from 'react'
import { useSite } from '../_shell/site.tsx'
import { Button } from '../_ui/button.tsx'
import { TextArea } from '../_ui/field.tsx'
import { Modal } from '../_ui/modal.tsx'
import { FileDrop } from './file-drop.tsx'
import { readImport } from './files.ts'
import { newGrant } from './grant.ts'
import { Problem } from './problem.tsx'
import { useKeep } from './queries.ts'
import { loadGrant } from './shelf.ts'

export function ImportDialog({ onClose }: { onClose(): void }): ReactNode {
  const [site, keep, router] = [useSite(), useKeep(), useRouter()]
  const [text, setText] = useState('')
  const take = useMutation({
    async mutationFn(files: Blob[]) {
      const { chain, revocation } = await readImport(files, async (id) => (await loadGrant(site, id))?.chain)
      await keep(newGrant(chain), (before) => ({ revocation: before.revocation ?? revocation }))
      router.push(`/delegations/${chain.leaf.id}`)
    },
  })
  return (
    <Modal
      title="Import a delegation"
      description="Its signatures are checked here. You can then audit it, revoke it or sub-delegate."
      onClose={onClose}
    >
      <FileDrop
        title="Drop or choose files"
        hint="A delegation, its sub-delegations, or its revocation"
        onFiles={take.mutate}
      />
      <TextArea
        label="Or paste its JSON"
        spellCheck={false}
        className="break-all font-mono"
        value={text}
        onChange={(event) => setText(event.target.value)}
      />
      <Problem error={take.error} />
      <Button
        variant="primary"
        disabled={!text.trim()}
        busy={take.isPending || take.isSuccess}
        onClick={() => take.mutate([new Blob([text])])}
      >
        Import the text
      </Button>
    </Modal>
  )
}
