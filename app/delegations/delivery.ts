import { type NodeFetch, registerDelegation, sendRevocation } from '../../sdk/client/node-authority.ts'
import { portable } from '../../sdk/protocol/Crypto.ts'
import type { DelegationChain } from '../../sdk/protocol/DelegationChain.ts'
import type { Revocation } from '../../sdk/protocol/Revocation.ts'
import type * as Scope from '../../sdk/protocol/Scope.ts'
import { type Publication, publishChain, publishRevocation } from '../../sdk/relays/publish.ts'
import type { Relays } from '../../sdk/relays/socket.ts'
import type { Receipt } from '../../server/delegations/notes.ts'
import type { Site } from '../_shell/site.tsx'
import { sentenceOf } from './reading.ts'
import { only } from './wording.ts'

export type Reach = Pick<Site, 'allowsLoopback'>

export function serversOf(scopes: readonly Scope.Scope[]): string[] {
  return [...new Set(scopes.flatMap((scope) => only(scope, 'server') ?? []))]
}

/** The content security policy would block any other address, and leave no telling why. */
function assertReachable({ allowsLoopback }: Reach, url: string): void {
  const isLoopback = /^(?:http|ws):\/\/(?:127\.0\.0\.1|localhost)(?::\d+)?(?:\/|$)/.test(url)
  if (/^(?:https|wss):\/\//.test(url) || (allowsLoopback && isLoopback)) return
  throw new Error('This page reaches only https and wss addresses. Use the farebox command for it.')
}

export function relaysAt(site: Reach, urls: readonly string[]): Relays {
  return {
    urls,
    crypto: portable,
    connect(url) {
      assertReachable(site, url)
      return new WebSocket(url)
    },
  }
}

/** A request from the browser to a stranger's server, with no cookie and no redirect. */
export async function fetchNode(site: Reach, url: string, init: RequestInit): Promise<Response> {
  assertReachable(site, url)
  return fetch(url, { ...init, credentials: 'omit', redirect: 'error' }).catch((cause: unknown) => {
    throw new Error('It could not be reached. It may be down, or take no requests from a browser.', { cause })
  })
}

export type Report = (receipts: Receipt[]) => Promise<void>

async function tellNodes(
  site: Reach,
  subject: Receipt['subject'],
  endpoints: readonly string[],
  send: (fetch: NodeFetch, endpoint: string) => Promise<void>,
  report: Report,
): Promise<void> {
  await Promise.all(
    [...new Set(endpoints)].map(async (url) => {
      const cause = await send((route, init) => fetchNode(site, route, init), url).then(
        () => undefined,
        (error: unknown) => sentenceOf(error).slice(0, 400),
      )
      await report([{ subject, via: 'node', url, confirmed: cause === undefined, cause }])
    }),
  )
}

function fromRelays(subject: Receipt['subject'], { receipts }: Publication): Receipt[] {
  return receipts.map((receipt) => ({ ...receipt, subject, via: 'relay' }))
}

export function register(site: Reach, chain: DelegationChain, report: Report): Promise<void> {
  const send = (fetch: NodeFetch, url: string): Promise<void> => registerDelegation(fetch, url, chain)
  return tellNodes(site, 'delegation', serversOf(chain.leaf.scopes), send, report)
}

export async function publish(relays: Relays, chain: DelegationChain, report: Report): Promise<void> {
  await report(fromRelays('delegation', await publishChain(relays, chain)))
}

/** Tells every relay and node at once, and reports each answer as it comes. */
export async function spreadRevocation(
  site: Reach,
  revocation: Revocation,
  to: { relays: readonly string[]; nodes: readonly string[] },
  report: Report,
): Promise<void> {
  await Promise.all([
    publishRevocation(relaysAt(site, to.relays), revocation).then((sent) =>
      report(fromRelays('revocation', sent)),
    ),
    tellNodes(site, 'revocation', to.nodes, (fetch, url) => sendRevocation(fetch, url, revocation), report),
  ])
}
