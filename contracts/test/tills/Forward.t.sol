// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager} from "../../src/interfaces/IPaymentManager.sol";
import {Till} from "../../src/Till.sol";
import "../support/Market.sol";

contract ForwardTest is Market {
    function test_anyoneForwardsAnAuthorizationThatWasSubmittedFirst() public {
        frontRun(usdc, authorize(usdc, 1e6, 0));
        vm.expectEmit();
        emit IPaymentManager.TillForwarded(OPERATOR, 0, address(0), address(usdc), 1e6, 50_000, 0, 950_000);
        vm.prank(STRANGER);
        manager.forward(OPERATOR, address(usdc));
        assertBalance(OPERATOR, 950_000);
    }

    function testFuzz_leavesNothingBeforeOrAfterDeployment(uint64 first, uint64 second, uint64 seed) public {
        address operator = vm.addr(uint256(seed) + 2 ** 64);
        address till = manager.tillOf(operator);
        usdc.mint(till, first);
        manager.forward(operator, address(usdc));
        usdc.mint(till, second);
        manager.forward(operator, address(usdc));

        assertBalance(till, 0);
        assertBalance(TREASURY, first / 20 + second / 20);
        assertBalance(operator, uint256(first) + second - usdc.balanceOf(TREASURY));
    }

    function test_etherAndUnknownTokensGoToTheOperatorWhole() public {
        delegate(STRANGER, 1e6);
        skip(2 days);
        LocalUSDC unknown = newToken();
        unknown.mint(manager.tillOf(OPERATOR), 1e6);
        vm.deal(manager.tillOf(OPERATOR), 1 ether);
        manager.forward(OPERATOR, address(unknown));
        manager.forward(OPERATOR, address(0));

        vm.assertEq(unknown.balanceOf(OPERATOR), 1e6);
        vm.assertEq(OPERATOR.balance, 1 ether);
        vm.assertEq(staking.claimable(OPERATOR, STRANGER, address(unknown)), 0);
    }

    function test_notEvenTheOperatorEmptiesItsTillPastTheSplit() public {
        Till till = Till(manager.tillOf(OPERATOR));
        usdc.mint(address(till), 1e6);
        manager.forward(OPERATOR, address(usdc));
        usdc.mint(address(till), 1e6);

        expectError(Till.NotPaymentManager.selector);
        vm.prank(OPERATOR);
        till.release(address(usdc), OPERATOR, 1e6);
    }
}
