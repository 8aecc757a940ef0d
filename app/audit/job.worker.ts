import { expose } from 'comlink'
import { esploraHeaders } from '../../sdk/client/block-headers.ts'
import { portable } from '../../sdk/protocol/Crypto.ts'
import type { Revocation } from '../../sdk/protocol/Revocation.ts'
import * as WasmCurve from '../../sdk/protocol/WasmCurve.ts'
import { findRevocations, uncheckedRefusal } from '../../sdk/relays/lookup.ts'
import { fetchNode, type Reach, relaysAt } from '../delegations/delivery.ts'
import { fileSources, nodeSource, ownCopy } from './sources.ts'
import { type Trail, verifyTrail } from './trail.ts'

/** What to verify: dropped files, or a grant's history from its nodes. */
export interface Job {
  title: string
  relays: string[]
  files?: File[]
  /** The URL of an API that is trusted for block headers. */
  esplora?: string
  history?: {
    id: string
    chain: unknown
    /** One that is known here, whether or not a relay has it. */
    revocation: Revocation | undefined
    nodes: { url: string; authorization: string }[]
  }
}

export type RunJob = typeof runJob

/** The WebAssembly weighs a megabyte, which only a long log repays. */
const longLog = 300

function runJob(site: Reach, job: Job, report: (records: number) => void): Promise<Trail> {
  const { relays, files = [], esplora, history } = job
  const crypto = { ...portable }
  const sources = history
    ? [
        ownCopy(history.chain),
        ...history.nodes.map(({ url, authorization }) => nodeSource(site, history.id, url, authorization)),
      ]
    : fileSources(files)
  return verifyTrail(sources, {
    crypto,
    isHistory: history !== undefined,
    headers: esplora
      ? esploraHeaders((to, init) => fetchNode(site, String(to), init ?? {}), esplora)
      : undefined,
    onProgress(records) {
      report(records)
      if (records >= longLog)
        import('tiny-secp256k1').then((wasm) => Object.assign(crypto, WasmCurve.from(wasm)))
    },
    async revocations(chain) {
      const { revocations, complete, readings } = await findRevocations(relaysAt(site, relays), [chain])
      return {
        found: [...revocations, ...(history?.revocation ? [history.revocation] : [])],
        unchecked: complete ? undefined : uncheckedRefusal(readings),
      }
    },
  })
}

expose(runJob)
