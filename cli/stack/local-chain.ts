import { existsSync } from 'node:fs'
import { mkdir, readFile, rename, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { gunzip } from 'node:zlib'
import { createTestClient, http, publicActions } from 'viem'
import { replaceFile } from './data-folder.ts'
import { anvilCommand } from './foundry.ts'
import type { Part, Supervisor } from './supervisor.ts'

/** Without a block now and then, contracts would judge expiry by the time of the last transaction. */
const longestGapSeconds = 60

/**
 * Runs anvil with its state kept in `folder`, and returns its URL. anvil saves only as it exits, and a kill can
 * cut that file short, so a whole copy is also taken shortly after every new block.
 */
export async function startLocalChain(supervisor: Supervisor, folder: string, port: number): Promise<string> {
  const [saved, atExit] = [join(folder, 'state.json'), join(folder, 'exit.json')]
  const url = `http://127.0.0.1:${port}`
  const transport = http(url, { retryCount: 0, timeout: 60_000, maxResponseBodySize: false })
  const anvil = createTestClient({ mode: 'anvil', transport, cacheTime: 0 }).extend(publicActions)
  const now = (): bigint => BigInt(Math.floor(Date.now() / 1000))
  const { command, args } = anvilCommand(port)
  const flags = [...args, '--quiet', '--prune-history=128', `--dump-state=${atExit}`]
  let savedHead: string | undefined
  let saving = Promise.resolve()

  async function save(): Promise<void> {
    const head = await anvil.getBlock()
    if (now() - head.timestamp > longestGapSeconds) await anvil.mine({ blocks: 1 })
    if (head.hash === savedHead) return
    const packed = Buffer.from((await anvil.dumpState()).slice(2), 'hex')
    replaceFile(saved, await promisify(gunzip)(packed))
    savedHead = head.hash
  }

  async function keepSaving(): Promise<void> {
    while (!supervisor.isStopping) {
      const start = performance.now()
      // It fails while anvil is being restarted.
      saving = save().catch(() => {})
      await saving
      // However long the chain grows, saving takes at most a fifth of anvil's time.
      await sleep(Math.max(200, 4 * (performance.now() - start)), undefined, { ref: false })
    }
  }

  const part: Part = {
    name: 'chain',
    command,
    args: flags,
    async prepare() {
      await saving
      await mkdir(folder, { recursive: true })
      const isWhole = await readFile(atExit, 'utf8')
        .then(JSON.parse)
        .then(Boolean, () => false)
      await (isWhole ? rename(atExit, saved) : rm(atExit, { force: true }))
      part.args = existsSync(saved) ? [...flags, `--load-state=${saved}`] : flags
    },
    async isReady() {
      // A loaded chain's clock goes on from where it stopped, and must not lag behind a node's.
      const { timestamp } = await anvil.getBlock()
      if (timestamp < now()) await anvil.setNextBlockTimestamp({ timestamp: now() })
      await anvil.mine({ blocks: 1 })
      return true
    },
  }
  await supervisor.start(part)
  void keepSaving()
  return url
}
