// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "../support/Market.sol";

contract RewardsTest is Market {
    address private constant ANN = address(0xA11);
    address private constant BEN = address(0xBE11);

    function assertClaimable(address delegator, uint256 amount) private view {
        vm.assertEq(staking.claimable(OPERATOR, delegator, address(usdc)), amount);
    }

    function testFuzz_stakeEarnsNothingWithinASessionsLife(uint256 start, uint256 wait) public {
        skip(start % 1 days);
        delegate(ANN, 1e6);
        skip(wait % (1 days + 1));
        spend(DEPOSIT);
        skip(2 days);
        assertClaimable(ANN, 0);
        assertBalance(OPERATOR, 95_000);
    }

    function test_areSharedByStakeFromWhenEachWarmedUp() public {
        delegate(ANN, 1e6);
        skip(1 days);
        delegate(BEN, 3e6);
        skip(1 days);
        spend(DEPOSIT);
        skip(1 days);
        spend(DEPOSIT);
        assertClaimable(ANN, 12_500);
        assertClaimable(BEN, 7500);

        vm.startPrank(ANN);
        staking.claim(OPERATOR, address(usdc));
        assertBalance(ANN, 12_500);
        expectError(Staking.ZeroAmount.selector);
        staking.claim(OPERATOR, address(usdc));
    }

    function test_addingRestartsTheWaitOfWarmingStakeOnly() public {
        delegate(ANN, 1e6);
        delegate(BEN, 1e6);
        skip(2 days);
        delegate(ANN, 1e6);
        skip(1 days);
        delegate(ANN, 1e6);
        skip(1 days);
        spend(DEPOSIT);
        assertClaimable(ANN, 5000);
        skip(1 days);
        spend(DEPOSIT);
        assertClaimable(ANN, 12_500);
    }

    function test_unbondingStopsThemAndKeepsWhatWasEarned() public {
        delegate(ANN, 1e6);
        skip(2 days);
        spend(DEPOSIT);
        vm.prank(ANN);
        staking.unbond(OPERATOR, 1e6);
        spend(DEPOSIT);
        assertClaimable(ANN, 10_000);
    }

    function test_areKeptPerAsset() public {
        delegate(ANN, 1e6);
        skip(2 days);
        spend(DEPOSIT);
        LocalUSDC first = usdc;
        usdc = newToken();
        registry.setAssetAllowed(address(usdc), true);
        vm.prank(OPERATOR);
        registry.update(1, listing(PRICE));
        fund(buyer, FUNDS);
        spend(3 * DEPOSIT);

        vm.prank(ANN);
        staking.claim(OPERATOR, address(usdc));
        assertBalance(ANN, 30_000);
        vm.assertEq(staking.claimable(OPERATOR, ANN, address(first)), 10_000);
    }

    function test_comeOnlyFromThePaymentManager() public {
        expectError(Staking.NotPaymentManager.selector);
        staking.reward(OPERATOR, address(usdc), 1);
    }
}
