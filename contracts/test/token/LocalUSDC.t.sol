// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {LocalWallet} from "../../src/local/LocalWallet.sol";
import "../support/Market.sol";

contract LocalUSDCTest is Market {
    function transferDigest(uint256 validAfter, uint256 validBefore) private view returns (bytes32) {
        bytes32 kind = keccak256(
            "TransferWithAuthorization(address from,address to,uint256 value,uint256 validAfter,uint256 validBefore,bytes32 nonce)"
        );
        return usdcDigest(abi.encode(kind, buyer, STRANGER, 5, validAfter, validBefore, 0));
    }

    function transfer(uint256 validAfter, uint256 validBefore) private {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(BUYER_KEY, transferDigest(validAfter, validBefore));
        usdc.transferWithAuthorization(buyer, STRANGER, 5, validAfter, validBefore, 0, v, r, s);
    }

    function test_anAuthorizationWorksOnceWithinItsWindow() public {
        vm.expectRevert("FiatTokenV2: authorization is not yet valid");
        transfer(block.timestamp, 2 ** 40);
        vm.expectRevert("FiatTokenV2: authorization is expired");
        transfer(0, block.timestamp);
        transfer(0, 2 ** 40);
        assertBalance(STRANGER, 5);
        vm.expectRevert("FiatTokenV2: authorization is used or canceled");
        transfer(0, 2 ** 40);
    }

    function test_thePayeeReceivesAnAuthorization() public {
        (uint8 v, bytes32 r, bytes32 s) =
            vm.sign(BUYER_KEY, receiveDigest(buyer, address(this), 5, 2 ** 40, 0));
        usdc.receiveWithAuthorization(buyer, address(this), 5, 0, 2 ** 40, 0, v, r, s);
        assertBalance(address(this), 5);
    }

    function test_aCancelledAuthorizationIsDead() public {
        bytes32 hash = usdcDigest(abi.encode(usdc.CANCEL_AUTHORIZATION_TYPEHASH(), buyer, 0));
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(BUYER_KEY, hash);
        usdc.cancelAuthorization(buyer, 0, v, r, s);
        vm.expectRevert("FiatTokenV2: authorization is used or canceled");
        transfer(0, 2 ** 40);
    }

    function test_anAddressWithCodeSignsOnlyThroughErc1271() public {
        vm.etch(buyer, abi.encodePacked(hex"ef0100", registry));
        vm.expectRevert("FiatTokenV2: invalid signature");
        transfer(0, 2 ** 40);
    }

    function test_aPermitApprovesUntilItsDeadline() public {
        uint256 deadline = vm.getBlockTimestamp();
        bytes32 hash = usdcDigest(abi.encode(usdc.PERMIT_TYPEHASH(), buyer, this, 5, 0, deadline));
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(BUYER_KEY, hash);
        usdc.permit(buyer, address(this), 5, deadline, v, r, s);
        vm.expectRevert("ERC20: transfer amount exceeds allowance");
        usdc.transferFrom(buyer, STRANGER, 6);
        usdc.transferFrom(buyer, STRANGER, 5);
        skip(1);
        vm.expectRevert("FiatTokenV2: permit is expired");
        usdc.permit(buyer, address(this), 5, deadline, v, r, s);
    }

    function test_onlyTheBlacklisterBlocksAndABlockedSpenderMovesNothing() public {
        vm.expectRevert("Blacklistable: caller is not the blacklister");
        vm.prank(STRANGER);
        usdc.blacklist(buyer);
        usdc.blacklist(address(this));
        vm.expectRevert("Blacklistable: account is blacklisted");
        usdc.transferFrom(buyer, STRANGER, 0);
    }

    function test_theLocalWalletSpendsForItsOwnerUpToItsBalance() public {
        LocalWallet wallet = LocalWallet(newWallet(address(this)));
        expectError(LocalWallet.NotWalletOwner.selector);
        vm.prank(STRANGER);
        wallet.execute(address(usdc), "");
        vm.expectRevert("ERC20: transfer amount exceeds balance");
        wallet.execute(address(usdc), abi.encodeCall(usdc.transfer, (STRANGER, FUNDS + 1)));
    }
}
