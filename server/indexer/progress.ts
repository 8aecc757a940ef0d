import { setTimeout as sleep } from 'node:timers/promises'
import type { Resources } from '../context.ts'

/** Whether the index reached the chain's present head within five seconds. */
export async function awaitIndex({ db, chain }: Resources): Promise<boolean> {
  const head = await chain.client.getBlockNumber()
  for (let tries = 0; tries < 50; tries++) {
    if (await db.checkpoint.findFirst({ where: { number: { gte: head } } })) return true
    await sleep(100)
  }
  return false
}
