import { readdirSync, readFileSync } from 'node:fs'
import { Lexer, type Token, walkTokens } from 'marked'

export const pages = [...['.', 'sdk'].flatMap((folder) => markdownIn(folder)), ...markdownIn('docs')]

function markdownIn(folder: string): string[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.md'))
    .map((name) => `${folder}/${name}`.replace(/^\.\//, ''))
}

export function tokensOf(page: string): Token[] {
  const tokens: Token[] = []
  walkTokens(Lexer.lex(readFileSync(page, 'utf8')), (token) => void tokens.push(token))
  return tokens
}

/** Comments that say how to treat the next code block. CONTRIBUTING.md describes them, and the acts. */
const marks = ['not run', 'file', 'serves', 'given'] as const

const comment = /<!--\s*([a-z ]+?)\s*(?::\s*(.*?)\s*)?-->/gs

export interface Block extends Partial<Record<(typeof marks)[number], string>> {
  language: string
  text: string
}

/** What a reader does between blocks, which the page says in words. */
export interface Act {
  act: string
  text: string
}

export function stepsOf(page: string): (Block | Act)[] {
  const steps: (Block | Act)[] = []
  let marked = {}
  function add(language: string, text: string): void {
    steps.push({ ...marked, language, text })
    marked = {}
  }
  for (const token of tokensOf(page)) {
    if (token.type === 'code' && token.lang !== 'mermaid') add(token.lang ?? '', token.text)
    for (const [, name, text = ''] of token.type === 'html' ? token.raw.matchAll(comment) : []) {
      if (name === 'run') add(text.startsWith('$ ') ? 'console' : 'sh', text)
      else if (marks.some((mark) => mark === name)) marked = { ...marked, [name]: text }
      else steps.push({ act: name, text })
    }
  }
  return steps
}

export function isScript({ language }: Block): boolean {
  return language === 'ts' || language === 'js'
}

export function sourceOf({ given = '', text }: Block): string {
  return `${given}\n${text}\n`
}
