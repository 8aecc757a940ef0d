// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {ECDSA} from "@openzeppelin/contracts/utils/cryptography/ECDSA.sol";
import {SignatureChecker} from "@openzeppelin/contracts/utils/cryptography/SignatureChecker.sol";

library Signatures {
    /// @notice Whether `signer`'s own key signed: 65 bytes, a low S, and a v of 27 or 28.
    function recovers(address signer, bytes32 digest, bytes calldata signature) internal pure returns (bool) {
        (address recovered, ECDSA.RecoverError failure,) = ECDSA.tryRecoverCalldata(digest, signature);
        return failure == ECDSA.RecoverError.NoError && recovered == signer;
    }

    /// @notice Whether `signer` signed by its key or through ERC-1271.
    /// @dev The key is tried first even when the address has code, since an EIP-7702 account has both.
    function isFrom(address signer, bytes32 digest, bytes calldata signature) internal view returns (bool) {
        return recovers(signer, digest, signature)
            || (signer.code.length != 0
                && SignatureChecker.isValidERC1271SignatureNowCalldata(signer, digest, signature));
    }
}
