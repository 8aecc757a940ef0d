// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "../support/Market.sol";

contract ListTest is Market {
    function expectRefused(Listing memory offered, bytes4 selector) private {
        vm.startPrank(OPERATOR);
        expectError(selector);
        registry.list(offered);
        expectError(selector);
        registry.update(1, offered);
        vm.stopPrank();
    }

    function test_numbersServicesInOrder() public {
        vm.prank(OPERATOR);
        vm.assertEq(registry.list(listing(7)), 2);
        vm.assertEq(registry.getService(2).listing.pricePerCall, 7);
        vm.assertEq(registry.servicesOf(OPERATOR)[1], 2);
        vm.assertEq(registry.getService(3).operator, address(0));
    }

    function test_needsAnActiveOperator() public {
        expectError(ServiceRegistry.OperatorNotActive.selector);
        registry.list(listing(PRICE));
    }

    function test_boundsEveryField() public {
        for (uint256 fault; fault < 6; ++fault) {
            Listing memory offered = listing(PRICE);
            if (fault == 0) offered.category = string(new bytes(65));
            if (fault == 1) offered.endpoint = "";
            if (fault == 2) offered.endpoint = string(new bytes(513));
            if (fault == 3) offered.descriptorURI = string(new bytes(8193));
            if (fault == 4) offered.acceptedAssets = new address[](0);
            if (fault == 5) offered.acceptedAssets = new address[](9);
            expectRefused(offered, ServiceRegistry.InvalidLength.selector);
        }
    }

    function test_takesOnlyAllowedSixDecimalTokens() public {
        Listing memory offered = listing(PRICE);
        address token = offered.acceptedAssets[0] = address(newToken());
        expectRefused(offered, ServiceRegistry.AssetNotAccepted.selector);

        vm.mockCall(token, abi.encodeWithSignature("decimals()"), abi.encode(18));
        expectError(ServiceRegistry.NotSixDecimals.selector);
        registry.setAssetAllowed(token, true);
    }

    function test_onlyItsOperatorsOwnerChangesAService() public {
        vm.startPrank(hotKey);
        expectError(ServiceRegistry.NotServiceOperator.selector);
        registry.update(1, listing(1));
        expectError(ServiceRegistry.NotServiceOperator.selector);
        registry.setActive(1, false);
    }
}
