/** `farebox sell --help` says what each is for. */
export interface Flags {
  price?: string[]
  only?: string[]
  all?: boolean
  name?: string
  summary?: string
  category?: string
  server?: string
  env?: string[]
  header?: string[]
  credential?: string[]
  openapi?: boolean
  baseUrl?: string
  rehearse?: string | false
  args?: string
  market?: string
  data: string
  endpoint?: string
  port?: number
  ownerKeyFile?: string
  config: string
  start?: boolean
  yes?: boolean
}
