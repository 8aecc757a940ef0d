import { zeroAddress, zeroHash } from 'viem'
import type { Database, Prisma } from '../server/database.ts'
import type { Service } from '../server/generated/client.ts'

/** A service as the follower would leave it, before any probe, with no chain behind it. */
export async function insertService(
  db: Database,
  fields: Partial<Prisma.ServiceCreateManyInput>,
): Promise<Service> {
  const createdAt = new Date()
  const operator = { hotKey: zeroAddress, profileUri: '', stake: 1, delegated: 0, active: true, createdAt }
  await db.operator.createMany({
    data: { address: zeroAddress, till: zeroAddress, ...operator },
    skipDuplicates: true,
  })
  return db.service.create({
    data: {
      id: (await db.service.count()) + 1,
      operatorAddress: zeroAddress,
      category: 'mcp:test',
      endpoint: '',
      descriptorUri: '',
      descriptorHash: zeroHash,
      price: 1000,
      active: true,
      listed: true,
      createdAt,
      nextProbeAt: new Date(0),
      nextDescriptorAt: new Date(0),
      ...fields,
    },
  })
}
