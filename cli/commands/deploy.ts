import { type Command, Option } from 'commander'
import * as Presets from '../../sdk/chain/Presets.ts'
import { collect, dollars, example } from '../options.ts'

export function registerDeploy(program: Command): void {
  const command = program
    .command('deploy')
    .description("Put a marketplace's contracts on an EVM chain. Run it again to resume.")
    .addOption(
      new Option('--chain <name>', "a preset, which gives the chain's id, public RPC and USDC")
        .choices(Presets.all.map(({ name }) => name))
        .conflicts('usdc'),
    )
    .option('--rpc <url>', 'the public RPC, for browsers and buyers; one with a key goes in FAREBOX_RPC')
    .option('--usdc <address>', "the chain's USDC")
    .option('--entry-point <address>', 'its ERC-4337 EntryPoint 0.8 (default: the canonical address)')
    .option('--treasury <address>', 'who is paid the protocol fee')
    .option('--facilitator <address>', "who pays buyers' gas (default: FAREBOX_FACILITATOR_KEY's address)")
    .option('--minimum-stake <dollars>', 'what a seller must stake; it can never change', dollars, '10')
    .option('--paymaster-deposit <eth>', "bring the paymaster's gas money up to this", '0.01')
    .option('--paymaster-stake <eth>', 'bring its stake up to this; only outside bundlers need one', '0')
    .option('--relay <url>', 'a Nostr relay for delegations and revocations; repeatable', collect)
    .option('--confirmations <blocks>', 'how many blocks must follow the last transaction', '3')
    .option('--key-file <file>', "the deployer's private key, unless it is in FAREBOX_DEPLOYER_KEY")
    .option('--out <file>', 'the deployment file', 'deployment.json')
    .option('--allow-loopback', 'for a trial on one machine: let sellers be at loopback addresses')
    .option('--dry-run', 'check, and say what would be done')
    .option('--yes', 'ask nothing')
    .action(async (flags: unknown) => {
      const [{ readChoices }, { deploy }] = await Promise.all([
        import('../deploy/choices.ts'),
        import('../deploy/deploy.ts'),
      ])
      const isTerminal = process.stdin.isTTY && process.stdout.isTTY
      const confirm = isTerminal ? (await import('../questions.ts')).questions.confirm : undefined
      await deploy(readChoices(flags, process.env), confirm)
    })
  example(
    command,
    'farebox deploy --chain base-sepolia --key-file deployer.key --treasury 0x… --facilitator 0x…',
  )
}
