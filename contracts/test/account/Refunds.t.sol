// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IAccountLog} from "../../src/interfaces/IAccountLog.sol";
import "../support/Accounts.sol";

contract RefundsTest is Accounts {
    function test_areCreditedOnceAndOnlyAfterClosing() public {
        uint256 id = openAs(agent, DEPOSIT);
        credit(id);
        vm.assertEq(books(agent).used, DEPOSIT);

        settle(AGENT_KEY, id, 30_000);
        (, SessionKeys.Outstanding[] memory outstanding) = account.getKey(agent);
        vm.assertEq(outstanding[0].spent, 30_000);
        vm.expectEmit();
        emit IAccountLog.KeyRefunded(address(account), agent, id, 70_000);
        credit(id);
        credit(id);
        vm.assertEq(books(agent).used, 30_000);
        vm.assertEq(books(agent).usedOnDay, 30_000);
    }

    function test_someoneElsesSessionCreditsNothing() public {
        openAs(agent, DEPOSIT);
        uint256 id = open(buyer, DEPOSIT);
        settle(BUYER_KEY, id, 0);
        credit(id);
        vm.assertEq(books(agent).used, DEPOSIT);
    }

    function test_yesterdaysRefundMakesNoRoomToday() public {
        uint256 id = openAs(agent, DEPOSIT);
        skip(1 days);
        openAs(agent, DAILY_CAP);
        account.reclaim(id);

        vm.assertEq(books(agent).used, DAILY_CAP);
        expectError(SessionKeys.DailyCapExceeded.selector);
        openAs(agent, PRICE);
    }

    function test_anOpenCreditsThemFirst() public {
        uint256[] memory closed = new uint256[](1);
        closed[0] = openAs(agent, DAILY_CAP);
        settle(AGENT_KEY, closed[0], 0);
        vm.prank(agent);
        account.open(agent, order(DAILY_CAP, 0), closed);
        vm.assertEq(books(agent).used, DAILY_CAP);
    }

    function test_aReclaimThatSomeoneElseLandedIsStillCredited() public {
        uint256 id = openAs(agent, DEPOSIT);
        skip(6 hours);
        manager.reclaim(id);
        account.reclaim(id);
        vm.assertEq(books(agent).used, 0);
    }

    function test_aKeyRatesOnlyItsOwnSessionAndIsCreditedWithIt() public {
        grant(STRANGER, limits());
        uint256 id = openAs(agent, DEPOSIT);
        settle(AGENT_KEY, id, PRICE);
        expectError(AgentAccount.NotKeySession.selector);
        vm.prank(STRANGER);
        account.rate(STRANGER, id, 0);

        vm.prank(agent);
        account.rate(agent, id, 90);
        vm.assertTrue(reputation.isRated(id));
        vm.assertEq(books(agent).used, PRICE);
    }
}
