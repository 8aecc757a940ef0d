import { plainText } from '../../sdk/client/plain-text.ts'
import type * as Wire from '../../sdk/protocol/Wire.ts'
import type { Logger } from '../log.ts'
import { type Tool, type ToolContext, ToolError } from '../tools/tool.ts'
import { type Redactor, redactor } from './secrets.ts'

/** What an upstream has to offer at one moment. */
export interface Offer {
  about: { name: string; summary: string }
  tools: Wire.Tool[]
  /** What can't be sold, and why. */
  notes: string[]
}

/** One life of an upstream: a process, or a session with a server. */
export interface Connection {
  list(): Promise<Offer>
  call(tool: Wire.Tool, args: Record<string, unknown>, context: ToolContext): Promise<Wire.ToolResult>
  close(): Promise<void>
}

export interface ConnectionEvents {
  /** Aborts when the connection is no longer wanted, even while it is being made. */
  signal: AbortSignal
  changed(): void
  lost(cause: Error): void
}

export interface UpstreamParts {
  connect(events: ConnectionEvents): Promise<Connection>
  /** Kept from buyers and from the log. */
  secrets: readonly string[]
  /** How often the tools are listed again, for an upstream that doesn't announce its changes. */
  relistMs: number
  /** Passes a call's errors on as they are, stack and all. Only for the seller's own code. */
  keepsErrors?: boolean
  log: Logger
}

/** The upstream has forgotten this connection and ran nothing, so the call may be made again on a new one. */
export class StaleConnectionError extends Error {
  override readonly name = 'StaleConnectionError'
}

interface Life {
  connection: Promise<Connection>
  end(cause: unknown): void
}

const firstPauseMs = 250
const longestPauseMs = 30_000

/** A source of tools that is kept running: restarted with back-off, its list followed, its secrets withheld. */
export class Upstream {
  /** The first attempt. If it fails, others follow until `close`. */
  readonly ready: Promise<void>
  about: Offer['about'] = { name: '', summary: '' }
  /** The last that it listed. They stay while it is down, and calls to them fail free. */
  tools: readonly Tool[] = []
  notes: readonly string[] = []
  /** Why it is down, while it is. */
  problem: string | undefined
  readonly #parts: UpstreamParts
  readonly #redact: Redactor
  readonly #closing = new Set<Promise<void>>()
  #life: Life | undefined
  #restart: NodeJS.Timeout | undefined
  #failures = 0
  #running = 0
  #closed = false

  constructor(parts: UpstreamParts) {
    this.#parts = parts
    this.#redact = redactor(parts.secrets)
    this.ready = this.#start().connection.then(
      () => {},
      (cause) => Promise.reject(this.#safe(cause)),
    )
    this.ready.catch(() => {})
  }

  /** The tools with these names, whenever the upstream has them. One that it adds later is never among them. */
  only(names: readonly string[]): () => readonly Tool[] {
    const wanted = new Set(names)
    let [all, chosen]: (readonly Tool[])[] = []
    return () => {
      if (chosen && all === this.tools) return chosen
      all = this.tools
      chosen = all.filter(({ definition }) => wanted.has(definition.name))
      return chosen
    }
  }

  async close(): Promise<void> {
    this.#closed = true
    clearTimeout(this.#restart)
    this.#life?.end(new Error('The upstream was closed.'))
    await Promise.all(this.#closing)
  }

  #start(): Life {
    const { connect, relistMs, log } = this.#parts
    const ended = new AbortController()
    const startedAt = Date.now()
    let relisting: NodeJS.Timeout | undefined
    let isChanged = false

    const end = (cause: unknown): void => {
      if (ended.signal.aborted) return
      ended.abort(cause)
      clearTimeout(relisting)
      this.#life = undefined
      const closing = opened.then((connection) => connection.close()).catch(() => {})
      this.#closing.add(closing)
      void closing.then(() => this.#closing.delete(closing))
      if (this.#closed) return
      if (Date.now() - startedAt > longestPauseMs && this.problem === undefined) this.#failures = 0
      const pauseMs = this.#failures && Math.min(longestPauseMs, firstPauseMs * 2 ** (this.#failures - 1))
      this.#failures++
      this.problem = this.#safe(cause).message
      log.warn({ err: this.#safe(cause), pauseMs }, 'an upstream is down and will be started again')
      if (pauseMs === 0) this.#start()
      else this.#restart = setTimeout(() => this.#start(), pauseMs)
    }
    const list = async (): Promise<void> => {
      relisting = undefined
      isChanged = false
      try {
        const offer = await (await opened).list()
        if (!ended.signal.aborted) this.#adopt(offer)
      } finally {
        if (!ended.signal.aborted) relisting = setTimeout(relist, isChanged ? firstPauseMs : relistMs)
      }
    }
    // A server that is busy with a call may not answer; an idle one that doesn't has hung.
    const relist = (): void => void list().catch((cause) => this.#running === 0 && end(cause))
    const changed = (): void => {
      if (relisting && !isChanged) {
        clearTimeout(relisting)
        relisting = setTimeout(relist, firstPauseMs)
      }
      isChanged = true
    }

    const opened = connect({ signal: ended.signal, changed, lost: end })
    const connection = list().then(() => {
      ended.signal.throwIfAborted()
      this.problem = undefined
      return opened
    })
    connection.catch((cause) => {
      // What could not even start is not worth an immediate second try.
      if (!ended.signal.aborted) this.#failures ||= 1
      end(cause)
    })
    this.#life = { connection, end }
    return this.#life
  }

  #adopt({ about, tools, notes }: Offer): void {
    const { name, summary } = this.#redact.value(about)
    this.about = { name: plainText(name, 60), summary: plainText(summary, 200) }
    this.notes = notes.map((note) => plainText(this.#redact.text(note), 300))
    this.tools = tools.map((tool) => ({
      definition: { ...this.#redact.value(tool), name: tool.name },
      call: (args, context) => this.#call(tool, args, context),
    }))
  }

  async #call(tool: Wire.Tool, args: Record<string, unknown>, given: ToolContext): Promise<Wire.ToolResult> {
    const context = {
      signal: given.signal,
      progress: (update: Wire.Progress) => given.progress(this.#redact.value(update)),
    }
    this.#running++
    try {
      for (let isRetry = false; ; isRetry = true) {
        const life = this.#life
        if (!life) throw new Error(`The upstream is down: ${this.problem}`)
        try {
          const result = await (await life.connection).call(tool, args, context)
          this.#failures = 0
          return this.#redact.value(result)
        } catch (error) {
          if (isRetry || !(error instanceof StaleConnectionError)) throw error
          life.end(error)
        }
      }
    } catch (error) {
      throw this.#parts.keepsErrors ? error : this.#safe(error)
    } finally {
      this.#running--
    }
  }

  /** A new error, as the old one's stack and causes may hold a secret. */
  #safe(error: unknown): Error {
    const messages: string[] = []
    for (let link = error; link instanceof Error && messages.length < 4; link = link.cause) {
      messages.push((link.message || String(Object(link).code ?? '')).replace(/\.$/, ''))
    }
    const message = plainText(this.#redact.text(messages.join(': ') || String(error)), 1000)
    return error instanceof ToolError ? new ToolError(message) : new Error(`${message}.`)
  }
}
