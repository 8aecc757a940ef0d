// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import {IPaymentManager} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Market.sol";

contract SettingsTest is Market {
    function test_onlyTheAdministratorChangesThem() public {
        vm.startPrank(STRANGER);
        expectError(Ownable.OwnableUnauthorizedAccount.selector);
        manager.setFees(0, 0);
        expectError(Ownable.OwnableUnauthorizedAccount.selector);
        manager.setTreasury(STRANGER);
        expectError(Ownable.OwnableUnauthorizedAccount.selector);
        manager.setInactivityTimeout(2 hours);
        expectError(Ownable.OwnableUnauthorizedAccount.selector);
        registry.setAssetAllowed(address(usdc), false);
    }

    function test_feesAreCapped() public {
        expectError(IPaymentManager.FeeAboveCap.selector);
        manager.setFees(1001, 0);
        expectError(IPaymentManager.FeeAboveCap.selector);
        manager.setFees(0, 2001);
    }

    function test_noSessionOutlastsAWarmUp() public {
        expectError(IPaymentManager.InvalidTimeout.selector);
        manager.setInactivityTimeout(1 days + 1);
        expectError(IPaymentManager.InvalidTimeout.selector);
        manager.setInactivityTimeout(1 hours - 1);
        manager.setInactivityTimeout(1 days);
        vm.assertEq(manager.getSession(open(buyer, DEPOSIT)).expiresAt, block.timestamp + 1 days);
    }

    function test_theTreasuryMustBeAbleToTakeFees() public {
        expectError(IPaymentManager.InvalidTreasury.selector);
        manager.setTreasury(address(0));
        expectError(IPaymentManager.InvalidTreasury.selector);
        manager.setTreasury(address(manager));
        manager.setTreasury(STRANGER);
        spend(DEPOSIT);
        assertBalance(STRANGER, 5000);
    }
}
