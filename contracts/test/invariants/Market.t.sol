// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "./Traffic.sol";

contract MarketInvariantTest is Traffic {
    struct Targets {
        address addr;
        bytes4[] selectors;
    }

    bytes4[] private actions = [
        this.openAsBuyer.selector,
        this.openAsKey.selector,
        this.openAsKey.selector,
        this.settleOne.selector,
        this.settleOne.selector,
        this.settleOne.selector,
        this.payTill.selector,
        this.forwardTill.selector,
        this.reclaimOne.selector,
        this.creditOne.selector,
        this.rateOne.selector,
        this.stakeSome.selector,
        this.unbondSome.selector,
        this.claimRewards.selector,
        this.toggleBlock.selector,
        this.wait.selector,
        this.wait.selector,
        this.relist.selector
    ];

    function targetContracts() external view returns (address[] memory targets) {
        targets = new address[](1);
        targets[0] = address(this);
    }

    function targetSelectors() external view returns (Targets[] memory targets) {
        targets = new Targets[](1);
        targets[0] = Targets(address(this), actions);
    }

    function invariant_theManagerHoldsOpenDepositsPlusCredits() public view {
        for (uint256 a; a < assets.length; ++a) {
            uint256 owed;
            for (uint256 id = 1; id <= records.length; ++id) {
                Session memory session = manager.getSession(id);
                if (session.status == Status.Open && session.asset == address(assets[a])) {
                    owed += session.deposit;
                }
            }
            for (uint256 i; i < payees.length; ++i) {
                owed += manager.credits(address(assets[a]), payees[i]);
            }
            vm.assertEq(assets[a].balanceOf(address(manager)), owed);
        }
    }

    function invariant_theTillHoldsOnlyWhatCameUnaskedSinceItWasForwarded() public view {
        for (uint256 a; a < assets.length; ++a) {
            vm.assertEq(assets[a].balanceOf(manager.tillOf(OPERATOR)), leftInTill[assets[a]]);
        }
    }

    function invariant_aSessionClosesOnceAndKeepsItsTerms() public view {
        vm.assertEq(manager.sessionCount(), records.length);
        for (uint256 id = 1; id <= records.length; ++id) {
            vm.assertEq(termsOf(id), records[id - 1].terms);
            vm.assertEq(manager.getSession(id).spent, records[id - 1].spent);
            assertStatus(id, records[id - 1].status);
        }
    }

    function invariant_aKeyStaysWithinItsCapsAndEachRefundCountsOnce() public view {
        for (uint256 k; k < agentKeys.length; ++k) {
            (SessionKeys.Key memory key, SessionKeys.Outstanding[] memory left) =
                account.getKey(vm.addr(agentKeys[k]));
            uint256 uncredited;
            for (uint256 i; i < left.length; ++i) {
                if (!left[i].open) uncredited += left[i].deposit - left[i].spent;
            }
            vm.assertEq(key.used, exposure(agentKeys[k], false) + uncredited);
            vm.assertLe(key.used, BUDGET);
            vm.assertLe(exposure(agentKeys[k], true), DAILY_CAP);
        }
    }

    function invariant_rewardsPaidAndClaimableAreThoseReceivedLessDust() public view {
        for (uint256 a; a < assets.length; ++a) {
            uint256 claimable;
            uint256 staked = MINIMUM_STAKE;
            for (uint256 i; i < delegators.length; ++i) {
                (uint256 leaving,) = staking.unbonding(OPERATOR, delegators[i]);
                claimable += staking.claimable(OPERATOR, delegators[i], address(assets[a]));
                staked += staking.stakeOf(OPERATOR, delegators[i]) + leaving;
            }
            uint256 unpaid = rewardsReceived[assets[a]] - rewardsPaid[assets[a]];
            vm.assertLe(claimable, unpaid);
            vm.assertLe(unpaid, claimable + 100);
            vm.assertEq(assets[a].balanceOf(address(staking)), unpaid + (a == 0 ? staked : 0));
        }
    }

    function invariant_eachRatedSessionCountsOnceAtWhatItPaid() public view {
        (, uint256 weight, uint256 count,) = reputation.ofService(1);
        for (uint256 i; i < records.length; ++i) {
            if (!records[i].rated) continue;
            weight -= records[i].spent;
            --count;
        }
        vm.assertEq(weight + count, 0);
    }
}
