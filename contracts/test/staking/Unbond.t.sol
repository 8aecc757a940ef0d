// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "../support/Market.sol";

contract UnbondTest is Market {
    function test_releasesStakeAfterTheLockPeriod() public {
        vm.startPrank(OPERATOR);
        staking.unbond(OPERATOR, 1);
        vm.assertFalse(staking.isActive(OPERATOR));
        skip(1 days - 1);
        expectError(Staking.StillUnbonding.selector);
        staking.withdraw(OPERATOR);

        skip(1);
        staking.withdraw(OPERATOR);
        assertBalance(OPERATOR, 1);
        expectError(Staking.ZeroAmount.selector);
        staking.withdraw(OPERATOR);
        staking.stake(OPERATOR, 1);
        vm.assertTrue(staking.isActive(OPERATOR));
    }

    function test_refusesNothingAndTooMuch() public {
        delegate(STRANGER, 5);
        vm.startPrank(STRANGER);
        expectError(Staking.ZeroAmount.selector);
        staking.unbond(OPERATOR, 0);
        expectError(Staking.ZeroAmount.selector);
        staking.stake(OPERATOR, 0);
        expectError(Staking.AmountExceedsStake.selector);
        staking.unbond(OPERATOR, 6);
    }

    function test_takesWarmingStakeFirst() public {
        delegate(STRANGER, 100);
        skip(2 days);
        delegate(STRANGER, 50);
        vm.prank(STRANGER);
        staking.unbond(OPERATOR, 40);

        (uint256 warming,) = staking.warmingOf(OPERATOR, STRANGER);
        (, uint256 delegated) = staking.getOperator(OPERATOR);
        vm.assertEq(warming, 10);
        vm.assertEq(delegated, 110);
    }
}
