// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Market.sol";

contract SettleTest is Market {
    function test_splitsFiveTenEightyFive() public {
        delegate(STRANGER, 1e6);
        skip(2 days);
        uint256 id = open(buyer, DEPOSIT);
        bytes memory signature = voucher(BUYER_KEY, id, 60_000);

        vm.expectEmit();
        emit IPaymentManager.SessionSettled(id, 60_000, 3000, 6000, 51_000, 40_000);
        vm.prank(hotKey);
        manager.settle(id, 60_000, signature);

        assertBalance(TREASURY, 3000);
        assertBalance(address(staking), MINIMUM_STAKE + 1e6 + 6000);
        assertBalance(OPERATOR, 51_000);
        assertBalance(buyer, FUNDS - 60_000);
        assertBalance(hotKey, 0);
        assertStatus(id, Status.Settled);
        vm.assertEq(manager.getSession(id).spent, 60_000);
    }

    function test_theOperatorGetsTheShareOfAbsentDelegators() public {
        spend(DEPOSIT);
        assertBalance(OPERATOR, 95_000);
    }

    function testFuzz_thePartsAddUpToTheDeposit(uint80 deposit, uint80 amount, uint16 fee, uint16 share)
        public
    {
        deposit = uint80(between(deposit, PRICE, type(uint80).max));
        amount = uint80(between(amount, 0, deposit));
        (fee, share) = (fee % 1001, share % 2001);
        manager.setFees(fee, share);
        delegate(STRANGER, 1);
        skip(2 days);
        usdc.mint(buyer, deposit);

        settle(BUYER_KEY, open(buyer, deposit), amount);

        uint256 delegators = usdc.balanceOf(address(staking)) - MINIMUM_STAKE - 1;
        assertBalance(TREASURY, uint256(amount) * fee / 10_000);
        vm.assertEq(delegators, uint256(amount) * share / 10_000);
        vm.assertEq(usdc.balanceOf(TREASURY) + delegators + usdc.balanceOf(OPERATOR), amount);
        assertBalance(buyer, FUNDS + deposit - amount);
        assertBalance(address(manager), 0);
    }

    function test_zeroNeedsNoSignatureAndRefundsAll() public {
        uint256 id = open(buyer, DEPOSIT);
        vm.prank(OPERATOR);
        manager.settle(id, 0, "");
        assertBalance(buyer, FUNDS);
    }

    function testFuzz_onlyItsOperatorSettles(address caller) public {
        vm.assume(caller != hotKey && caller != OPERATOR);
        uint256 id = open(buyer, DEPOSIT);
        expectError(IPaymentManager.NotSessionOperator.selector);
        vm.prank(caller);
        manager.settle(id, 0, "");
    }

    function test_aNewHotKeyTakesOverOpenSessions() public {
        uint256 id = open(buyer, DEPOSIT);
        bytes memory agreed = consent(OTHER_KEY, OPERATOR);
        vm.prank(OPERATOR);
        staking.setHotKey(vm.addr(OTHER_KEY), agreed);

        expectError(IPaymentManager.NotSessionOperator.selector);
        settle(BUYER_KEY, id, PRICE);
        hotKey = vm.addr(OTHER_KEY);
        settle(BUYER_KEY, id, PRICE);
    }

    function test_refusesMoreThanTheDeposit() public {
        uint256 id = open(buyer, DEPOSIT);
        expectError(IPaymentManager.AmountExceedsDeposit.selector);
        settle(BUYER_KEY, id, DEPOSIT + 1);
    }

    function test_closesOnce() public {
        uint256 id = spend(DEPOSIT);
        expectError(IPaymentManager.SessionNotOpen.selector);
        settle(BUYER_KEY, id, DEPOSIT);
    }

    function test_keepsItsTermsThroughEveryLaterChange() public {
        uint256 id = open(buyer, DEPOSIT);
        manager.setFees(1000, 0);
        registry.setAssetAllowed(address(usdc), false);
        vm.startPrank(OPERATOR);
        registry.setActive(1, false);
        staking.unbond(OPERATOR, MINIMUM_STAKE);
        vm.stopPrank();
        skip(30 days);

        settle(BUYER_KEY, id, DEPOSIT);
        assertBalance(TREASURY, 5000);
    }
}
