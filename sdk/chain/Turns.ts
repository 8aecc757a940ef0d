/** Runs work one at a time per name, in the order asked, within this process. */
export type Turns = <T>(name: string, work: () => Promise<T>) => Promise<T>

export function create(): Turns {
  const last = new Map<string, Promise<unknown>>()
  return (name, work) => {
    const turn = (last.get(name) ?? Promise.resolve()).then(work, work)
    last.set(name, turn)
    return turn.finally(() => last.get(name) === turn && last.delete(name))
  }
}
