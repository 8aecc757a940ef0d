import type { Person } from '../chain.ts'
import type { TestServer } from '../server.ts'

/** How one procedure is tried. Its input aims at the owner's things, whoever makes the call. */
export type Case = { input?: unknown } & (
  | { kind: 'public' }
  /** It needs a sign-in, and touches nothing that is anyone's. */
  | { kind: 'signed-in' }
  /** `shows` is text that the owner gets back, and that nobody else may. */
  | { kind: 'reads'; shows: string }
  /** Called by the owner, it changes the database. What it does for anyone else must leave the owner's rows alone. */
  | { kind: 'writes' }
)

/** Every private text that an area stores holds this word, and no answer to anyone else may. */
export const secret = 'CONFIDENTIAL'

/** Gives the owner things to keep private, and says how to try each procedure, by its path. */
export type Area = (server: TestServer, owner: Person, stranger: Person) => Promise<Record<string, Case>>
