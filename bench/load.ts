import { once } from 'node:events'
import { connect, type Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

/** A request as bytes, made before the clock starts, and the text that its answer must hold. */
export interface Shot {
  request: Buffer
  expected: string
  /** 200 by default. */
  status?: number
}

export interface LoadResult {
  calls: number
  seconds: number
  latenciesMs: number[]
}

const longestRunMs = 120_000

export function post(
  url: string,
  body: unknown,
  expected: string,
  headers: Record<string, string> = {},
): Shot {
  const { host, pathname } = new URL(url)
  const json = JSON.stringify(body)
  const all = {
    host,
    'content-type': 'application/json',
    'content-length': Buffer.byteLength(json),
    ...headers,
  }
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`)
  const request = Buffer.from(`POST ${pathname} HTTP/1.1\r\n${lines.join('')}\r\n${json}`)
  // Answers are read a byte to a character.
  return { request, expected: Buffer.from(expected).toString('latin1') }
}

/**
 * Sends each lane's shots one after another on its own loopback connection, all lanes at once, and checks every
 * answer. It uses bare sockets because an HTTP client costs about as much as the server under test.
 *
 * @param spreadMs The lanes start evenly over this long.
 */
export async function fire(
  url: string,
  lanes: readonly (readonly Shot[])[],
  spreadMs = 0,
): Promise<LoadResult> {
  const port = Number(new URL(url).port)
  const sockets = lanes.map(() => connect({ port, host: '127.0.0.1', noDelay: true }))
  const limit = setTimeout(() => {
    for (const socket of sockets) socket.destroy(new Error('The round took too long.'))
  }, longestRunMs)
  try {
    await Promise.all(sockets.map((socket) => once(socket, 'connect')))
    const latenciesMs: number[] = []
    const started = performance.now()
    await Promise.all(
      sockets.map(async (socket, lane) => {
        if (spreadMs > 0) await sleep((spreadMs * lane) / lanes.length)
        await runLane(socket, (index) => lanes[lane]?.[index], latenciesMs)
      }),
    )
    return { calls: latenciesMs.length, seconds: (performance.now() - started) / 1000, latenciesMs }
  } finally {
    clearTimeout(limit)
    for (const socket of sockets) socket.destroy()
  }
}

/**
 * Goes round the shots on many loopback connections, each as fast as it is answered, and checks every answer.
 * Once that is in full swing, it gives the function that stops it and counts the answers since.
 */
export async function flood(
  url: string,
  shots: readonly Shot[],
  connections: number,
): Promise<() => Promise<number>> {
  const port = Number(new URL(url).port)
  const latenciesMs: number[] = []
  let [sent, endsAt] = [0, performance.now() + longestRunMs]
  const next = (): Shot | undefined => (performance.now() < endsAt ? shots[sent++ % shots.length] : undefined)
  const sockets = Array.from({ length: connections }, () =>
    connect({ port, host: '127.0.0.1', noDelay: true }),
  )
  const lanes = Promise.allSettled(
    sockets.map((socket) => runLane(socket, next, latenciesMs).finally(() => socket.destroy())),
  )
  await Promise.all(sockets.map((socket) => once(socket, 'data')))
  const before = latenciesMs.length
  return async () => {
    const answered = latenciesMs.length - before
    endsAt = 0
    for (const lane of await lanes) if (lane.status === 'rejected') throw lane.reason
    return answered
  }
}

function runLane(
  socket: Socket,
  shotAt: (index: number) => Shot | undefined,
  latenciesMs: number[],
): Promise<void> {
  return new Promise((resolve, reject) => {
    let [index, sentAt, answer, length] = [0, 0, '', 0]
    let shot: Shot | undefined
    function sendNext(): void {
      shot = shotAt(index++)
      ;[answer, length, sentAt] = ['', 0, performance.now()]
      if (shot) socket.write(shot.request)
      else resolve()
    }
    socket.on('error', reject).on('close', () => reject(new Error('The server closed the connection.')))
    socket.on('data', (chunk: Buffer) => {
      answer += chunk.toString('latin1')
      length ||= answerLength(answer)
      if (length ? answer.length < length : !answer.endsWith('\r\n0\r\n\r\n')) return
      latenciesMs.push(performance.now() - sentAt)
      if (shot && answer.startsWith(`HTTP/1.1 ${shot.status ?? 200}`) && answer.includes(shot.expected))
        sendNext()
      else reject(new Error(`A wrong answer came back:\n${answer.slice(0, 1500)}`))
    })
    sendNext()
  })
}

/** Head and body together, or 0 while that is unknown, as it stays for a chunked answer. */
function answerLength(answer: string): number {
  const headEnd = answer.indexOf('\r\n\r\n')
  const [, bodyLength] = /\r\ncontent-length: (\d+)/i.exec(answer.slice(0, Math.max(0, headEnd))) ?? []
  return bodyLength ? headEnd + 4 + Number(bodyLength) : 0
}
