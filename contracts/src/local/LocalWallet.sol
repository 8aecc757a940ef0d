// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";
import {Address} from "@openzeppelin/contracts/utils/Address.sol";
import {Signatures} from "../Signatures.sol";

/// @notice The least ERC-1271 wallet, for tests and benchmarks. Changing its owner takes its signatures back.
contract LocalWallet is IERC1271 {
    address public owner;

    error NotWalletOwner();

    modifier onlyOwner() {
        require(msg.sender == owner, NotWalletOwner());
        _;
    }

    constructor(address owner_) {
        owner = owner_;
    }

    function setOwner(address owner_) external onlyOwner {
        owner = owner_;
    }

    function execute(address target, bytes calldata data) external onlyOwner {
        Address.functionCall(target, data);
    }

    function isValidSignature(bytes32 digest, bytes calldata signature) external view returns (bytes4) {
        return
            Signatures.recovers(owner, digest, signature)
                ? this.isValidSignature.selector
                : bytes4(0xffffffff);
    }
}
