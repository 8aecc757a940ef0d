// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Market.sol";

contract ReclaimTest is Market {
    function testFuzz_neverLandsBeforeExpiry(uint256 wait) public {
        uint256 id = open(buyer, DEPOSIT);
        skip(wait % 6 hours);
        expectError(IPaymentManager.SessionNotExpired.selector);
        manager.reclaim(id);
    }

    function test_anyoneRefundsTheClientFromExpiryOnAndOnlyOnce() public {
        uint256 id = open(buyer, DEPOSIT);
        skip(6 hours);
        vm.prank(STRANGER);
        manager.reclaim(id);
        assertBalance(buyer, FUNDS);
        assertStatus(id, Status.Reclaimed);

        expectError(IPaymentManager.SessionNotOpen.selector);
        manager.reclaim(id);
        expectError(IPaymentManager.SessionNotOpen.selector);
        settle(BUYER_KEY, id, PRICE);
    }
}
