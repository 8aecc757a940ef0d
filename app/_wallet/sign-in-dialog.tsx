import { useMutation } from '@tanstack/react-query'
import { ChevronRight, FlaskConical, LoaderCircle, type LucideIcon, QrCode, WalletIcon } from 'lucide-react'
import { useRouter } from 'next/navigation'
import { signIn } from 'next-auth/react'
import { QRCodeSVG } from 'qrcode.react'
import { type ReactNode, useState } from 'react'
import type { Connector } from 'wagmi'
import { useSite } from '../_shell/site.tsx'
import { rpc } from '../_trpc/browser.tsx'
import { Modal } from '../_ui/modal.tsx'
import { Notice } from '../_ui/notice.tsx'
import { connectors, connectWallet, demoWallet, type Wallet } from './connection.ts'
import { explain } from './explain.ts'
import { Failure } from './failure.ts'
import { FailureNotice } from './failure-notice.tsx'
import { drawTestMoney } from './faucet.ts'

interface Choice {
  name: string
  note: string
  icon: LucideIcon
  enter(): Promise<void>
}

async function signInWith(wallet: Wallet): Promise<void> {
  const message = await rpc.wallet.challenge.mutate({
    address: wallet.account.address,
    origin: location.origin,
  })
  const signature = await wallet.signMessage({ message })
  const answer = await signIn('ethereum', { message, signature, redirect: false })
  if (!answer?.ok || answer.error) throw new Failure('You are not signed in', answer?.error ?? 'Try again.')
}

export function SignInDialog({ onClose }: { onClose(): void }): ReactNode {
  const site = useSite()
  const router = useRouter()
  const [pairing, setPairing] = useState<string>()
  const attempt = useMutation({
    mutationFn: (choice: Choice) => choice.enter(),
    onSuccess: () => router.refresh(),
    onSettled: () => setPairing(undefined),
  })

  function fromConnector(connector: Connector): Choice {
    const isRemote = connector.type === 'walletConnect'
    return {
      name: connector.id === 'injected' ? 'Browser wallet' : connector.name,
      note: isRemote ? 'Scan a code with your phone' : 'Installed in this browser',
      icon: isRemote ? QrCode : WalletIcon,
      async enter() {
        connector.emitter.on(
          'message',
          ({ type, data }) => type === 'display_uri' && setPairing(String(data)),
        )
        await signInWith(await connectWallet(site, connector))
      },
    }
  }

  const demo: Choice = {
    name: 'Demo wallet',
    note: 'One click, with test money. No extension needed.',
    icon: FlaskConical,
    async enter() {
      const wallet = demoWallet(site)
      await signInWith(wallet)
      if ((await rpc.wallet.balance.query()) === 0n) await drawTestMoney(site, wallet.account.address)
    },
  }
  const choices = [...(site.local ? [demo] : []), ...connectors(site).map(fromConnector)]
  const chosen = attempt.isPending || attempt.isSuccess ? attempt.variables.name : undefined

  return (
    <Modal
      title="Sign in"
      description="Your wallet signs one message. It costs nothing and moves no money."
      onClose={onClose}
    >
      <div className="flex flex-col gap-2 empty:hidden">
        {choices.map((choice) => (
          <button
            key={choice.name}
            type="button"
            onClick={() => chosen !== choice.name && attempt.mutate(choice)}
            className="flex items-center gap-3 rounded-lg border p-3 text-left hover:bg-sunken"
          >
            <span className="grid size-9 shrink-0 place-items-center rounded-lg bg-accent-soft text-accent">
              <choice.icon className="size-4.5" />
            </span>
            <span className="min-w-0 flex-1">
              <span className="block font-medium">{choice.name}</span>
              <span className="block text-muted text-xs">
                {chosen === choice.name ? 'Waiting for the wallet…' : choice.note}
              </span>
            </span>
            {chosen === choice.name ? (
              <LoaderCircle className="size-4 motion-safe:animate-spin" />
            ) : (
              <ChevronRight className="size-4 text-muted" />
            )}
          </button>
        ))}
      </div>
      {pairing && (
        <QRCodeSVG
          value={pairing}
          title="WalletConnect code"
          size={240}
          marginSize={2}
          className="mx-auto rounded-lg"
        />
      )}
      {choices.length === 0 && (
        <Notice title="No wallet was found">
          Install an Ethereum wallet in this browser, then reload the page.
        </Notice>
      )}
      {attempt.error && <FailureNotice failure={explain(attempt.error)} />}
    </Modal>
  )
}
