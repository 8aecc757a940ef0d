import * as DelegationChain from '../../../sdk/protocol/DelegationChain.ts'
import * as Envelope from '../../../sdk/protocol/Envelope.ts'
import type * as Revocation from '../../../sdk/protocol/Revocation.ts'
import { download } from '../../_ui/download.ts'

/** A sub-delegation is of no use without its parents, so it is saved with them. */
export function downloadChain(chain: DelegationChain.DelegationChain): void {
  const stem = chain.leaf.id.slice(0, 12)
  if (chain.links.length > 1)
    download(`${stem}.chain.json`, 'application/json', Envelope.toFile(DelegationChain.toWire(chain)))
  else
    download(
      `${stem}.delegation`,
      'application/vnd.oc-agent.delegation+json',
      Envelope.toFile(chain.root.envelope),
    )
}

export function downloadRevocation(revocation: Revocation.Revocation): void {
  download(
    `${revocation.id.slice(0, 12)}.revocation`,
    'application/vnd.oc-agent.revocation+json',
    Envelope.toFile(revocation),
  )
}
