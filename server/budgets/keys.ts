import type { Address } from 'viem'
import * as Budgets from '../../sdk/chain/Budgets.ts'
import * as Token from '../../sdk/chain/Token.ts'
import type { Resources } from '../context.ts'
import type { Database } from '../database.ts'

const pageSize = 12

export interface KeyBudget extends Budgets.Budget {
  key: Address
  name: string | undefined
}

export async function keyNames(db: Database, owner: Address, keys: string[]): Promise<Map<string, string>> {
  const rows = await db.keyName.findMany({ where: { owner, key: { in: [...new Set(keys)] } } })
  return new Map(rows.map(({ key, name }) => [key, name]))
}

/** A blank name removes the one before. Only a granted key takes one, which bounds what anyone can store. */
export async function nameKey(
  resources: Resources,
  owner: Address,
  key: Address,
  name: string,
): Promise<boolean> {
  const { db } = resources
  if ((await readKeys(resources, owner, [key])).length === 0) return false
  if (name)
    await db.keyName.upsert({
      where: { owner_key: { owner, key } },
      create: { owner, key, name },
      update: { name },
    })
  else await db.keyName.deleteMany({ where: { owner, key } })
  return true
}

export async function ownersAccount(
  { chain }: Resources,
  owner: Address,
): Promise<{ address: Address; balance: bigint; exists: boolean }> {
  const address = await Budgets.accountOf(chain, owner)
  const [balance, known] = await Promise.all([Token.balance(chain, address), Budgets.ownerOf(chain, address)])
  return { address, balance, exists: known !== undefined }
}

/** Those of the keys that the owner has granted, as the chain has them now. */
export async function readKeys(resources: Resources, owner: Address, keys: Address[]): Promise<KeyBudget[]> {
  return readAccountKeys(resources, owner, await Budgets.accountOf(resources.chain, owner), keys)
}

export async function readAccountKeys(
  { db, chain }: Resources,
  owner: Address,
  account: Address,
  keys: Address[],
): Promise<KeyBudget[]> {
  const [budgets, names] = await Promise.all([
    Budgets.getAll(chain, account, keys),
    keyNames(db, owner, keys),
  ])
  return keys.flatMap((key, index) =>
    budgets[index] ? [{ ...budgets[index], key, name: names.get(key) }] : [],
  )
}

/** One page of an owner's keys, newest first. `next` is the following page's `skip`. */
export async function listKeys(
  resources: Resources,
  owner: Address,
  skip: number,
): Promise<{ keys: KeyBudget[]; next: number | undefined }> {
  const account = await Budgets.accountOf(resources.chain, owner)
  const rows = await resources.db.sessionKey.findMany({
    where: { account },
    orderBy: [{ grantedBlock: 'desc' }, { key: 'asc' }],
    skip,
    take: pageSize + 1,
  })
  const keys = rows.slice(0, pageSize).map(({ key }) => key as Address)
  return {
    keys: await readAccountKeys(resources, owner, account, keys),
    next: rows.length > pageSize ? skip + pageSize : undefined,
  }
}
