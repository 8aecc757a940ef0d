// Loaded by `import()` alone, so that a node which no x402 client calls never pays for these at start-up.
export {
  decodePaymentSignatureHeader,
  encodePaymentRequiredHeader,
  encodePaymentResponseHeader,
} from '@x402/core/http'
export { PaymentPayloadV2Schema } from '@x402/core/schemas'
export { ExactEvmScheme } from '@x402/evm/exact/facilitator'
