import type { Agent } from './agents.ts'
import type { Bridge } from './bridges.ts'
import type { Buyer } from './buyers.ts'
import type { Dice } from './dice.ts'
import type { World } from './world.ts'

export interface Scene {
  world: World
  buyers: Buyer[]
  bridges: Bridge[]
  agents: Agent[]
}

/** Resolves once it is over, to whether it hit anything. One that did not is not counted. */
export type Fault = (scene: Scene, dice: Dice) => Promise<boolean>
