import { useMutation } from '@tanstack/react-query'
import Link from 'next/link'
import { type ReactNode, useRef, useState } from 'react'
import * as AuditRequest from '../../sdk/protocol/AuditRequest.ts'
import * as Bip322 from '../../sdk/protocol/Bip322.ts'
import { portable } from '../../sdk/protocol/Crypto.ts'
import * as DelegationChain from '../../sdk/protocol/DelegationChain.ts'
import * as Service from '../../sdk/protocol/Service.ts'
import { useSite } from '../_shell/site.tsx'
import { Button } from '../_ui/button.tsx'
import { Dialog } from '../_ui/dialog.tsx'
import { plural } from '../_ui/figures.ts'
import { Snippet } from '../_ui/snippet.tsx'
import { Failure } from '../_wallet/failure.ts'
import { serversOf } from '../delegations/delivery.ts'
import { type Grant, titleOf } from '../delegations/grant.ts'
import { Kept } from '../delegations/kept.tsx'
import { Problem } from '../delegations/problem.tsx'
import { relaysOf, useMoney } from '../delegations/queries.ts'
import { SignaturePad } from '../delegations/signing/signature-pad.tsx'
import type { Job } from './job.worker.ts'

interface Question {
  text: string
  /** Given nothing, the person has closed the dialog. */
  answer(signature?: string): void
}

function PrincipalDialog({ address, question }: { address: string; question: Question }): ReactNode {
  const { text, answer } = question

  function accept(pasted: string): void {
    const signature = Bip322.normalize(pasted)
    if (!Bip322.verify(portable, address, text, signature)) {
      throw new Failure('That signature does not match', `${address} must sign exactly that text.`)
    }
    answer(signature)
  }

  return (
    <Dialog
      title="Show that you are its principal"
      description="Only the node that it names takes this signature, for five minutes, and only to show records."
      onClose={() => answer()}
    >
      <Snippet wrap label="the message">
        {text}
      </Snippet>
      <SignaturePad key={text} request={{ address, text, accept }} />
    </Dialog>
  )
}

/** One for each node, as a node may serve many endpoints. */
function auditUrls(endpoints: readonly string[]): string[] {
  const usable = endpoints.filter((endpoint) => URL.canParse(endpoint))
  return [...new Set(usable.map((endpoint) => Service.route(endpoint, 'audit')))]
}

function Fetching({ grant, onJob }: { grant: Grant; onJob(job: Job): void }): ReactNode {
  const site = useSite()
  const { principal, scopes } = grant.chain.leaf
  const paidAt = useMoney(grant).data?.endpoints ?? []
  const urls = { payer: auditUrls(paidAt), principal: auditUrls([...serversOf(scopes), ...paidAt]) }
  const [question, setQuestion] = useState<Question>()
  const proofs = useRef(new Map<string, string>())

  async function signerFor(
    role: keyof typeof urls,
  ): Promise<Parameters<typeof AuditRequest.authorization>[1]> {
    if (role === 'payer') return (await import('../_wallet/message-signer.ts')).messageSigner(site)
    const sign = (text: string): Promise<string> =>
      new Promise<string | undefined>((answer) => setQuestion({ text, answer })).then((signature) => {
        setQuestion(undefined)
        if (signature) return signature
        throw new Failure('Nothing was fetched', 'Each node shows its records only for a signature.')
      })
    return { address: principal, sign }
  }

  const fetching = useMutation({
    async mutationFn(role: keyof typeof urls) {
      const signer = await signerFor(role)
      const nodes = []
      for (const url of urls[role]) {
        const key = `${signer.address} ${url}`
        // One that is good for another minute saves a prompt.
        const isFresh = AuditRequest.parse(proofs.current.get(key), Date.now() + 60_000)
        const proof = (isFresh && proofs.current.get(key)) || (await AuditRequest.authorization(url, signer))
        proofs.current.set(key, proof)
        nodes.push({ url, authorization: proof })
      }
      onJob({
        title: titleOf(grant),
        relays: relaysOf(site, [grant]),
        history: {
          id: grant.id,
          chain: DelegationChain.toWire(grant.chain),
          revocation: grant.revocation,
          nodes,
        },
      })
    },
  })
  const isBusy = (role: string): boolean => fetching.isPending && fetching.variables === role

  return (
    <>
      <p className="text-[13px] text-muted">
        {urls.principal.length > 0
          ? `${plural(urls.principal.length, 'node')} to ask, with one signature each. A payer sees the calls that they paid for, and the principal sees all.`
          : "It names no server, and you have paid none under it. Drop the agent's own log instead."}{' '}
        <Link href={`/delegations/${grant.id}`} className="link">
          See the delegation
        </Link>
      </p>
      <div className="flex flex-wrap gap-2 empty:hidden">
        {urls.payer.length > 0 && (
          <Button variant="primary" busy={isBusy('payer')} onClick={() => fetching.mutate('payer')}>
            Fetch as its payer
          </Button>
        )}
        {urls.principal.length > 0 && (
          <Button busy={isBusy('principal')} onClick={() => fetching.mutate('principal')}>
            Fetch as its principal
          </Button>
        )}
      </div>
      <Problem error={fetching.error} />
      {question && <PrincipalDialog address={principal} question={question} />}
    </>
  )
}

export function FromNodes({ id, onJob }: { id: string; onJob(job: Job): void }): ReactNode {
  return <Kept id={id}>{(grant) => <Fetching key={id} grant={grant} onJob={onJob} />}</Kept>
}
