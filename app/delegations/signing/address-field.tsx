'use client'

import { type ReactNode, useState } from 'react'
import * as BitcoinAddress from '../../../sdk/protocol/BitcoinAddress.ts'
import { Button } from '../../_ui/button.tsx'
import { TextField, verbatim } from '../../_ui/field.tsx'
import { shorten } from '../../_ui/hash.tsx'
import { read } from '../reading.ts'
import { WalletButtons } from './wallet-buttons.tsx'
import { addressesOf } from './wallets.ts'

interface Props {
  label: string
  hint: ReactNode
  value: string
  onChange(text: string): void
}

/** A Bitcoin address, as typed or pasted. A fault shows once the field has been left. */
export function AddressField({ label, hint, value, onChange }: Props): ReactNode {
  const [isTyping, setTyping] = useState(false)
  return (
    <TextField
      label={label}
      hint={hint}
      error={value.trim() && !isTyping ? read(() => BitcoinAddress.parse(value)).problem : undefined}
      placeholder="bc1…"
      {...verbatim}
      className="font-mono"
      value={value}
      onChange={(event) => onChange(event.target.value)}
      onFocus={() => setTyping(true)}
      onBlur={() => setTyping(false)}
    />
  )
}

/** The person's own address, which a wallet can fill in. */
export function OwnAddressField({ value, onChange }: Pick<Props, 'value' | 'onChange'>): ReactNode {
  const [offered, setOffered] = useState<string[]>([])
  return (
    <div className="flex flex-col gap-2">
      <AddressField
        label="Your Bitcoin address"
        hint="It signs, and needs no coins. UniSat, Xverse, Leather and OKX can fill it in."
        value={value}
        onChange={onChange}
      />
      <WalletButtons
        verb="Use"
        act={async (wallet) => {
          const addresses = await addressesOf(wallet)
          setOffered(addresses)
          onChange(addresses[0] ?? '')
        }}
      >
        {offered
          .filter((address) => address !== value)
          .map((address) => (
            <Button key={address} small variant="quiet" title={address} onClick={() => onChange(address)}>
              Switch to {shorten(address)}
            </Button>
          ))}
      </WalletButtons>
    </div>
  )
}
