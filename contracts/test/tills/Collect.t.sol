// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Market.sol";

contract CollectTest is Market {
    function collect(Authorization memory signed) private {
        vm.prank(hotKey);
        manager.collect(1, address(usdc), signed);
    }

    function test_splitsAPaymentAndNamesItsServiceAndPayer() public {
        delegate(STRANGER, 1e6);
        skip(2 days);
        Authorization memory signed = authorize(usdc, 1e6, 0);
        vm.expectEmit();
        emit IPaymentManager.TillForwarded(OPERATOR, 1, buyer, address(usdc), 1e6, 50_000, 100_000, 850_000);
        collect(signed);

        assertBalance(buyer, FUNDS - 1e6);
        assertBalance(TREASURY, 50_000);
        assertBalance(OPERATOR, 850_000);
        vm.assertEq(staking.claimable(OPERATOR, STRANGER, address(usdc)), 100_000);
    }

    function testFuzz_paysEveryoneWhatASessionWould(uint256 amount, uint16 fee, uint16 share, bool delegated)
        public
    {
        amount = between(amount, PRICE, FUNDS / 2);
        manager.setFees(fee % 1001, share % 2001);
        if (delegated) delegate(STRANGER, 1e6);
        skip(2 days);
        uint256 staked = usdc.balanceOf(address(staking));
        spend(amount);
        (uint256 treasury, uint256 operator) = (usdc.balanceOf(TREASURY), usdc.balanceOf(OPERATOR));

        collect(authorize(usdc, amount, 0));
        assertBalance(TREASURY, 2 * treasury);
        assertBalance(OPERATOR, 2 * operator);
        assertBalance(address(staking), staked + 2 * (amount - treasury - operator));
        assertBalance(address(manager), 0);
        assertBalance(manager.tillOf(OPERATOR), 0);
    }

    function test_aBlockedOperatorIsCreditedAndBlocksNobody() public {
        usdc.blacklist(OPERATOR);
        collect(authorize(usdc, 1e6, 0));
        assertBalance(TREASURY, 50_000);
        vm.assertEq(manager.credits(address(usdc), OPERATOR), 950_000);
    }

    function test_holdsForAServiceThatWasPausedMeanwhile() public {
        vm.prank(OPERATOR);
        registry.setActive(1, false);
        collect(authorize(usdc, 1e6, 0));
        assertBalance(OPERATOR, 950_000);
    }

    function test_onlyTheOperatorSaysWhichServiceEarned() public {
        Authorization memory signed = authorize(usdc, 1e6, 0);
        for (uint256 serviceId = 1; serviceId <= 2; ++serviceId) {
            expectError(ServiceRegistry.NotServiceOperator.selector);
            manager.collect(serviceId, address(usdc), signed);
        }
    }

    function test_takesAnAuthorizationOnce() public {
        Authorization memory signed = authorize(usdc, 1e6, 0);
        collect(signed);
        vm.expectRevert("FiatTokenV2: authorization is used or canceled");
        collect(signed);
    }

    function test_refusesNothingAndUnknownTokens() public {
        Authorization memory signed = authorize(usdc, 0, 0);
        expectError(IPaymentManager.InvalidPayment.selector);
        collect(signed);

        LocalUSDC unknown = newToken();
        unknown.mint(buyer, 1e6);
        signed = authorize(unknown, 1e6, 0);
        expectError(IPaymentManager.InvalidPayment.selector);
        vm.prank(hotKey);
        manager.collect(1, address(unknown), signed);
    }
}
