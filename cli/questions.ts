import * as prompts from '@clack/prompts'
import * as Amount from '../sdk/protocol/Amount.ts'

/** What a command asks in a terminal, when its flags leave it open. */
export interface Questions {
  text(message: string): Promise<string>
  one(message: string, choices: string[]): Promise<string>
  several(message: string, choices: string[], chosen: string[]): Promise<string[]>
  price(message: string, suggested?: bigint): Promise<bigint>
  confirm(message: string): Promise<boolean>
}

async function answered<Answer>(prompt: Promise<Answer>): Promise<Exclude<Answer, symbol>> {
  const answer = await prompt
  if (prompts.isCancel(answer)) throw new Error('Cancelled. Nothing was spent.')
  return answer as Exclude<Answer, symbol>
}

function priceFault(text = ''): string | undefined {
  try {
    Amount.parse(text)
  } catch (error) {
    return (error as Error).message
  }
}

const optionsOf = (choices: string[]): { value: string }[] => choices.map((value) => ({ value }))

export const questions: Questions = {
  text: (message) =>
    answered(prompts.text({ message, validate: (text) => (text?.trim() ? undefined : 'Type something.') })),
  one: (message, choices) => answered(prompts.select({ message, options: optionsOf(choices) })),
  several: (message, choices, initialValues) =>
    answered(prompts.multiselect({ message, options: optionsOf(choices), initialValues, maxItems: 15 })),
  async price(message, suggested) {
    const initialValue = suggested === undefined ? '' : Amount.toDecimal(suggested)
    return Amount.parse(await answered(prompts.text({ message, initialValue, validate: priceFault })))
  },
  confirm: (message) => answered(prompts.confirm({ message, initialValue: false })),
}
