// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {BasePaymaster} from "@account-abstraction/contracts/core/BasePaymaster.sol";
import {_packValidationData} from "@account-abstraction/contracts/core/Helpers.sol";
import {IEntryPoint} from "@account-abstraction/contracts/interfaces/IEntryPoint.sol";
import {PackedUserOperation} from "@account-abstraction/contracts/interfaces/PackedUserOperation.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {Signatures} from "./Signatures.sol";

/// @notice Pays the gas of the user operations that the facilitator signs.
/// @dev The paymaster data is `validUntil` (6 bytes), then the sponsor's signature of `Sponsorship`.
contract Paymaster is BasePaymaster, EIP712 {
    bytes32 private constant SPONSORSHIP_TYPEHASH = keccak256(
        "Sponsorship(address sender,uint256 nonce,bytes initCode,bytes callData,bytes32 accountGasLimits,"
        "uint256 preVerificationGas,bytes32 gasFees,bytes32 paymasterGasLimits,uint48 validUntil)"
    );
    uint256 private constant SIGNATURE_OFFSET = PAYMASTER_DATA_OFFSET + 6;

    address public sponsor;

    event SponsorSet(address sponsor);

    constructor(address admin, IEntryPoint entryPoint_, address sponsor_)
        BasePaymaster(entryPoint_)
        EIP712("FareboxPaymaster", "1")
    {
        _transferOwnership(admin);
        _setSponsor(sponsor_);
    }

    function setSponsor(address sponsor_) external onlyOwner {
        _setSponsor(sponsor_);
    }

    function sponsorshipDigest(PackedUserOperation calldata op, uint48 validUntil)
        public
        view
        returns (bytes32)
    {
        bytes memory call = abi.encode(op.sender, op.nonce, keccak256(op.initCode), keccak256(op.callData));
        bytes memory gas = abi.encode(
            op.accountGasLimits,
            op.preVerificationGas,
            op.gasFees,
            bytes32(op.paymasterAndData[PAYMASTER_VALIDATION_GAS_OFFSET:PAYMASTER_DATA_OFFSET]),
            validUntil
        );
        return _hashTypedDataV4(keccak256(bytes.concat(SPONSORSHIP_TYPEHASH, call, gas)));
    }

    function _validatePaymasterUserOp(PackedUserOperation calldata op, bytes32, uint256)
        internal
        view
        override
        returns (bytes memory context, uint256 validationData)
    {
        uint48 validUntil = uint48(bytes6(op.paymasterAndData[PAYMASTER_DATA_OFFSET:SIGNATURE_OFFSET]));
        bytes calldata signature = op.paymasterAndData[SIGNATURE_OFFSET:];
        bool signed = Signatures.recovers(sponsor, sponsorshipDigest(op, validUntil), signature);
        return ("", _packValidationData(!signed, validUntil, 0));
    }

    function _setSponsor(address sponsor_) private {
        sponsor = sponsor_;
        emit SponsorSet(sponsor_);
    }
}
