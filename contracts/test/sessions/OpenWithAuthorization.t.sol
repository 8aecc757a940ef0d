// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Market.sol";

contract OpenWithAuthorizationTest is Market {
    function authorize(address client, Order memory placed) private view returns (bytes memory) {
        bytes32 nonce = keccak256(abi.encode(placed));
        return
            sign(BUYER_KEY, receiveDigest(client, address(manager), placed.deposit, placed.deadline, nonce));
    }

    function test_anyoneOpensForTheClientOnce() public {
        Order memory placed = order(DEPOSIT, 0);
        bytes memory signature = authorize(buyer, placed);
        uint256 id = manager.openWithAuthorization(buyer, placed, signature);
        vm.assertEq(manager.getSession(id).client, buyer);
        vm.assertEq(manager.getSession(id).signer, buyer);
        assertBalance(buyer, FUNDS - DEPOSIT);

        expectError(IPaymentManager.OrderAlreadyOpened.selector);
        manager.openWithAuthorization(buyer, placed, signature);
    }

    function test_aSmartWalletCanPay() public {
        address wallet = newWallet(buyer);
        manager.openWithAuthorization(wallet, order(DEPOSIT, 0), authorize(wallet, order(DEPOSIT, 0)));
        assertBalance(wallet, FUNDS - DEPOSIT);
    }

    function test_aRelayerCanChangeNoTerm() public {
        vm.prank(OPERATOR);
        registry.list(listing(PRICE));
        bytes memory signature = authorize(buyer, order(DEPOSIT, 0));
        for (uint256 term; term < 7; ++term) {
            Order memory changed = order(DEPOSIT, 0);
            if (term == 0) changed.serviceId = 2;
            if (term == 1) changed.deposit += 1;
            if (term == 2) changed.maxPrice += 1;
            if (term == 3) changed.signer = STRANGER;
            if (term == 4) changed.delegationId = "other";
            if (term == 5) changed.salt = "other";
            if (term == 6) changed.deadline += 1;
            vm.expectRevert("FiatTokenV2: invalid signature");
            manager.openWithAuthorization(buyer, changed, signature);
        }
    }

    function test_nobodyElseCanRedeemTheAuthorization() public {
        Order memory placed = order(DEPOSIT, 0);
        bytes memory signature = authorize(buyer, placed);
        bytes32 nonce = keccak256(abi.encode(placed));
        vm.expectRevert("FiatTokenV2: caller must be the payee");
        usdc.receiveWithAuthorization(buyer, address(manager), DEPOSIT, 0, placed.deadline, nonce, signature);
    }
}
