// Outlives `farebox up` to clean up after it, however it ends. Each line on stdin replaces the last and lists
// what there is to clean; the end of stdin means that the parent is gone.
import { utimes } from 'node:fs'
import { rm } from 'node:fs/promises'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'

/** @type {{ processes: { pid: number, signal: string }[], removeFirst: string[], removeLast: string[], lock?: string }} */
let orders = { processes: [], removeFirst: [], removeLast: [] }

/** @param {number} pid @param {string | number} signal */
function send(pid, signal) {
  try {
    return process.kill(pid, signal)
  } catch {
    return false
  }
}

/** @param {string} path */
const remove = (path) => rm(path, { recursive: true, force: true, maxRetries: 5 }).catch(() => {})

setInterval(() => orders.lock && utimes(orders.lock, new Date(), new Date(), () => {}), 1000).unref()
for await (const line of createInterface({ input: process.stdin })) orders = JSON.parse(line)

await Promise.all(orders.removeFirst.map(remove))
for (const { pid, signal } of orders.processes) send(pid, signal)
const deadline = Date.now() + 8000
while (Date.now() < deadline && orders.processes.some(({ pid }) => send(pid, 0))) await sleep(25)
for (const { pid } of orders.processes) send(-pid, 'SIGKILL')
await Promise.all(orders.removeLast.map(remove))
if (orders.lock) await remove(orders.lock)
