// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Payouts} from "../../src/Payouts.sol";
import "../support/Market.sol";

contract CreditsTest is Market {
    function test_aBlockedPayeeIsCreditedAndBlocksNobody() public {
        uint256 id = open(buyer, DEPOSIT);
        usdc.blacklist(buyer);
        settle(BUYER_KEY, id, 60_000);
        assertBalance(OPERATOR, 57_000);
        vm.assertEq(manager.credits(address(usdc), buyer), 40_000);

        vm.expectRevert("Blacklistable: account is blacklisted");
        manager.withdrawCredit(address(usdc), buyer);
        usdc.unBlacklist(buyer);
        manager.withdrawCredit(address(usdc), buyer);
        manager.withdrawCredit(address(usdc), buyer);
        assertBalance(buyer, FUNDS - 60_000);
        assertBalance(address(manager), 0);
    }

    function test_aFailureWithLittleGasIsNoCredit() public {
        uint256 id = open(buyer, DEPOSIT);
        usdc.blacklist(buyer);
        skip(6 hours);
        expectError(Payouts.NotEnoughGas.selector);
        manager.reclaim{gas: 190_000}(id);
    }

    function test_rewardsThatWereBlockedNeverComeOutOfStake() public {
        delegate(STRANGER, 1e6);
        skip(2 days);
        usdc.blacklist(address(staking));
        spend(DEPOSIT);
        usdc.unBlacklist(address(staking));

        vm.prank(STRANGER);
        staking.claim(OPERATOR, address(usdc));
        assertBalance(STRANGER, 10_000);
        assertBalance(address(staking), MINIMUM_STAKE + 1e6);
    }
}
