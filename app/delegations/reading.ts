import { Refusal } from '../../sdk/protocol/Refusal.ts'

/** An error's sentence, without the code that a refusal's message starts with. */
export function sentenceOf(error: unknown): string {
  return error instanceof Refusal ? error.detail : (error as Error).message
}

/** A value that was read from what a person typed, or why it could not be. */
type Reading<Value> = { value: Value; problem?: undefined } | { value?: undefined; problem: string }

export function read<Value>(parse: () => Value): Reading<Value> {
  try {
    return { value: parse() }
  } catch (error) {
    return { problem: sentenceOf(error) }
  }
}
