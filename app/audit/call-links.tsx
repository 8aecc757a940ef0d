import Link from 'next/link'
import type { ReactNode } from 'react'
import * as Amount from '../../sdk/protocol/Amount.ts'
import { printable } from '../../sdk/protocol/Refusal.ts'
import { Facts } from '../_ui/facts.tsx'
import { count } from '../_ui/figures.ts'
import { Hash, shorten } from '../_ui/hash.tsx'
import { Snippet } from '../_ui/snippet.tsx'
import type { Call } from './happening.ts'
import type { Settlement } from './settlement.ts'

function Part(props: { title: string; facts: Record<string, ReactNode>; children?: ReactNode }): ReactNode {
  return (
    <fieldset className="min-w-0 rounded-lg border px-3 pt-1 pb-3 text-[13px]">
      <legend className="px-1 font-medium">{props.title}</legend>
      <Facts facts={props.facts} />
      {props.children && <p className="mt-2 text-muted text-xs">{props.children}</p>}
    </fieldset>
  )
}

function timeNote({ anchor }: Call): string {
  if (anchor?.status === 'confirmed') {
    return `It existed by Bitcoin block ${count(anchor.height)}, of ${anchor.blockTime}. An earlier time is the agent's claim.`
  }
  const why = {
    none: 'It has no anchor',
    pending: 'Its anchor is pending',
    claimed: 'Its anchor was not verified',
  }
  return `${why[anchor?.status ?? 'claimed']}, so its time is the agent's claim.`
}

/** One call from end to end: the action that authorized it, the voucher that paid, and the settlement. */
export function CallLinks({
  call,
  settlement,
}: {
  call: Call
  settlement: Settlement | undefined
}): ReactNode {
  const { action, voucher, resultHash } = call
  const session = settlement?.session
  const hash = (value: string | null | undefined, label: string): ReactNode =>
    value ? <Hash value={printable(value)} label={label} /> : undefined
  return (
    <>
      <div className="grid grid-cols-1 gap-3 md:grid-cols-3">
        <Part
          title="Action"
          facts={{
            Id: hash(action.id, "the action's id"),
            Grant: (
              <Link
                href={`/delegations/${action.delegation_id}`}
                prefetch={false}
                className="link font-mono font-normal"
              >
                {shorten(action.delegation_id)}
              </Link>
            ),
            Agent: hash(action.signer.address, "the agent's address"),
            'Call hash': hash(action.content.hash.slice('sha256:'.length), "the call's hash"),
          }}
        >
          {timeNote(call)}
        </Part>
        <Part
          title="Voucher"
          facts={{
            Session: voucher?.sessionId.toString(),
            'Running total': voucher && Amount.format(voucher.cumulativeAmount),
            Signer: hash(voucher?.signer, "the voucher's signer"),
            'Result hash': hash(resultHash?.replace('sha256:', ''), "the result's hash"),
          }}
        >
          {voucher
            ? !voucher.signer && 'A contract vouched for it, which is not checked here.'
            : 'It has none.'}
        </Part>
        <Part
          title="Settlement"
          facts={{
            Service: session && (
              <Link
                href={`/services/${session.serviceId}`}
                prefetch={false}
                className="link line-clamp-1 break-all"
              >
                {session.serviceName}
              </Link>
            ),
            Deposit: session && Amount.format(session.deposit),
            Transaction: hash(session?.closedTx, "the transaction's hash"),
          }}
        >
          {settlement?.explanation ?? 'Not looked up.'}
        </Part>
      </div>
      {call.arguments !== undefined && (
        <Snippet wrap label="the arguments">
          {call.arguments}
        </Snippet>
      )}
    </>
  )
}
