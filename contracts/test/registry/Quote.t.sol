// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "../support/Market.sol";

contract QuoteTest is Market {
    function test_aDelistedServiceStaysOffSaleThroughAnUpdate() public {
        vm.startPrank(OPERATOR);
        registry.setActive(1, false);
        registry.update(1, listing(PRICE));
        expectError(ServiceRegistry.ServiceNotActive.selector);
        registry.quote(1, address(usdc));
    }

    function test_anOperatorBelowTheMinimumTakesNoSessions() public {
        vm.prank(OPERATOR);
        staking.unbond(OPERATOR, 1);
        expectError(ServiceRegistry.OperatorNotActive.selector);
        open(buyer, DEPOSIT);
    }

    function test_anAssetMustBeBothAcceptedAndAllowed() public {
        address token = address(newToken());
        registry.setAssetAllowed(token, true);
        expectError(ServiceRegistry.AssetNotAccepted.selector);
        registry.quote(1, token);

        registry.setAssetAllowed(address(usdc), false);
        expectError(ServiceRegistry.AssetNotAccepted.selector);
        open(buyer, DEPOSIT);
    }
}
