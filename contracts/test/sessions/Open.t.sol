// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {IPaymentManager, Session} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Market.sol";

contract OpenTest is Market {
    function test_fixesTheTermsAndTakesTheDeposit() public {
        uint40 expiresAt = uint40(block.timestamp + 6 hours);
        Session memory expected = Session(
            buyer,
            Status.Open,
            expiresAt,
            1,
            STRANGER,
            PRICE,
            500,
            OPERATOR,
            5000,
            1000,
            address(usdc),
            0,
            "grant"
        );
        vm.expectEmit();
        emit IPaymentManager.SessionOpened(1, buyer, OPERATOR, expected);
        vm.prank(buyer);
        vm.assertEq(manager.openSession(1, address(usdc), 5000, PRICE + 1, STRANGER, "grant"), 1);

        vm.assertEq(keccak256(abi.encode(manager.getSession(1))), keccak256(abi.encode(expected)));
        assertBalance(address(manager), 5000);
    }

    function test_aZeroSignerIsTheClient() public {
        vm.assertEq(manager.getSession(open(buyer, DEPOSIT)).signer, buyer);
    }

    function test_anUnknownSessionHasNoStatus() public view {
        assertStatus(7, Status.None);
    }

    function test_refusesAPriceAboveTheMaximum() public {
        vm.prank(OPERATOR);
        registry.update(1, listing(PRICE + 1));
        expectError(IPaymentManager.PriceAboveMaximum.selector);
        open(buyer, DEPOSIT);
    }

    function test_refusesAFreeService() public {
        vm.prank(OPERATOR);
        registry.update(1, listing(0));
        expectError(IPaymentManager.FreeService.selector);
        open(buyer, DEPOSIT);
    }

    function test_refusesADepositThatBuysNoCallOrDoesNotFit() public {
        expectError(IPaymentManager.DepositBelowPrice.selector);
        open(buyer, PRICE - 1);
        expectError(SafeCast.SafeCastOverflowedUintDowncast.selector);
        open(buyer, 2 ** 80 + PRICE);
    }

    function test_anOrderOpensOnce() public {
        vm.startPrank(buyer);
        vm.assertEq(manager.sessionOfOrder(buyer, buyer, "salt"), 0);
        uint256 id = manager.openOrder(order(DEPOSIT, "salt"));
        vm.assertEq(manager.sessionOfOrder(buyer, buyer, "salt"), id);
        assertBalance(address(manager), DEPOSIT);
        expectError(IPaymentManager.OrderAlreadyOpened.selector);
        manager.openOrder(order(DEPOSIT, "salt"));
    }

    function test_anOrderLapsesAtItsDeadline() public {
        Order memory placed = order(DEPOSIT, 0);
        vm.warp(placed.deadline);
        expectError(IPaymentManager.OrderLapsed.selector);
        manager.openOrder(placed);
    }
}
