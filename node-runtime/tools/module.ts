import { existsSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import type { Tool } from './tool.ts'

/** The tools that a seller's module exports as its default. */
export async function importTools(path: string): Promise<Tool[]> {
  if (!existsSync(path)) throw new Error(`${path} does not exist.`)
  const { default: tools }: { default?: Tool[] } = await import(pathToFileURL(path).href).catch((cause) => {
    const [, missing] = /^Cannot find package '([^']+)'/.exec(cause?.message) ?? []
    throw missing
      ? new Error(
          `${path} imports ${missing}, which its project lacks. See docs/installing.md#for-your-own-code.`,
        )
      : cause
  })
  if (Array.isArray(tools) && tools.every((tool) => tool?.definition?.name && tool.call)) return tools
  throw new Error(`${path} must export an array of tools, made with defineTool, as its default.`)
}
