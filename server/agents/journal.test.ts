import pg from 'pg'
import { afterAll, expect, test } from 'vitest'
import { createDatabase } from '../../test/database.ts'
import { journalBehaviour } from '../../test/journal-behaviour.ts'
import { postgresJournal } from './journal.ts'

const pool = new pg.Pool({ connectionString: (await createDatabase()).url })
afterAll(() => pool.end())

test.each(Object.entries(journalBehaviour))('a journal in PostgreSQL %s', async (name, behaviour) => {
  await behaviour(() => postgresJournal(pool, () => name))
})

test('an entry that another handle changed is judged as it is now, even by a change that would leave it', async () => {
  const [one, other] = [postgresJournal(pool, () => 'shared'), postgresJournal(pool, () => 'shared')]
  await one.update('turn', () => 'taken\0')
  await other.update('turn', () => undefined)
  expect(await one.update('turn', (value) => value ?? 'mine')).toBe('mine')
  expect(await postgresJournal(pool, () => 'another book').list('')).toEqual([])
})
