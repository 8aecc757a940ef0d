// Outlives `farebox up` to clean up after it, however it ends. Each line on stdin replaces the last and lists
// what there is to clean; the end of stdin means that the parent is gone.
import { rmSync, utimes } from 'node:fs'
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
const remove = (path) => rmSync(path, { recursive: true, force: true })

setInterval(() => orders.lock && utimes(orders.lock, new Date(), new Date(), () => {}), 1000).unref()
for await (const line of createInterface({ input: process.stdin })) orders = JSON.parse(line)

orders.removeFirst.forEach(remove)
for (const { pid, signal } of orders.processes) send(pid, signal)
const deadline = Date.now() + 8000
while (Date.now() < deadline && orders.processes.some(({ pid }) => send(pid, 0))) await sleep(25)
for (const { pid } of orders.processes) send(-pid, 'SIGKILL')
orders.removeLast.forEach(remove)
if (orders.lock) remove(orders.lock)
