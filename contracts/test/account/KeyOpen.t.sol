// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager, Session} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Accounts.sol";

contract KeyOpenTest is Accounts {
    function test_pinsTheKeyAndForcesItsDelegation() public {
        Limits memory delegated = limits();
        delegated.delegationId = "grant";
        grant(agent, delegated);
        Order memory placed = nextOrder(DEPOSIT);
        (placed.signer, placed.delegationId) = (STRANGER, "other");

        Session memory session = manager.getSession(openAs(agent, placed));
        vm.assertEq(session.client, address(account));
        vm.assertEq(session.signer, agent);
        vm.assertEq(session.delegationId, bytes32("grant"));
        vm.assertEq(books(agent).used, DEPOSIT);
        vm.assertEq(usdc.allowance(address(account), address(manager)), 0);
    }

    function test_theTopPriceBindsWhateverTheOrderSays() public {
        vm.prank(OPERATOR);
        registry.update(1, listing(PRICE + 1));
        Order memory placed = nextOrder(DEPOSIT);
        placed.maxPrice = type(uint256).max;
        expectError(IPaymentManager.PriceAboveMaximum.selector);
        openAs(agent, placed);
    }

    function test_keepsToItsServices() public {
        Limits memory narrow = limits();
        narrow.services = new uint256[](2);
        (narrow.services[0], narrow.services[1]) = (7, 2);
        grant(agent, narrow);
        expectError(SessionKeys.ServiceNotGranted.selector);
        openAs(agent, DEPOSIT);
        narrow.services[1] = 1;
        grant(agent, narrow);
        openAs(agent, DEPOSIT);
    }

    function test_stopsAtTheDailyCapAndThenAtTheBudget() public {
        for (uint256 day; day < 3; ++day) {
            openAs(agent, DAILY_CAP);
            expectError(SessionKeys.DailyCapExceeded.selector);
            openAs(agent, PRICE);
            skip(1 days);
        }
        vm.expectRevert(abi.encodeWithSelector(SessionKeys.BudgetExceeded.selector, 100_000));
        openAs(agent, 100_001);
        openAs(agent, 100_000);
    }

    function test_aBudgetLoweredUnderWhatIsUsedLeavesNothing() public {
        openAs(agent, DEPOSIT);
        Limits memory lower = limits();
        lower.budget = 1;
        grant(agent, lower);
        vm.expectRevert(abi.encodeWithSelector(SessionKeys.BudgetExceeded.selector, 0));
        openAs(agent, PRICE);
    }

    function test_needsALiveKeyThatIsTheCaller() public {
        expectError(AgentAccount.NotSessionKey.selector);
        account.open(agent, order(DEPOSIT, 0), none);
        expectError(SessionKeys.KeyNotGranted.selector);
        openAs(STRANGER, DEPOSIT);
        skip(30 days);
        expectError(SessionKeys.KeyExpired.selector);
        openAs(agent, DEPOSIT);
        revoke(agent);
        expectError(SessionKeys.KeyIsRevoked.selector);
        openAs(agent, DEPOSIT);
    }

    function test_approvesNoTokenThatTheServiceDoesNotTake() public {
        Order memory placed = nextOrder(DEPOSIT);
        placed.asset = address(newToken());
        expectError(ServiceRegistry.AssetNotAccepted.selector);
        openAs(agent, placed);
    }
}
