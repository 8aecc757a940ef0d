// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable} from "@openzeppelin/contracts/access/Ownable.sol";
import "../support/Accounts.sol";

contract UserOperationTest is Accounts {
    function opening(address key) private returns (bytes memory) {
        return abi.encodeCall(account.open, (key, nextOrder(DEPOSIT), none));
    }

    function test_aKeyOpensOnThePaymastersGasAndOnlyOnce() public {
        vm.deal(address(account), 1 ether);
        PackedUserOperation memory op = operation(agent, AGENT_KEY, opening(agent));
        handle(op);
        assertStatus(1, Status.Open);
        vm.assertEq(address(account).balance, 1 ether);
        vm.assertEq(paymaster.getDeposit() + STRANGER.balance, 1 ether);
        expectRejected(op, "AA25 invalid account nonce");
    }

    function test_aKeyRatesReclaimsAndCredits() public {
        (uint256 used, uint256 abandoned) = (openAs(agent, DEPOSIT), openAs(agent, DEPOSIT));
        none.push(openAs(agent, DEPOSIT));
        settle(AGENT_KEY, used, PRICE);
        settle(AGENT_KEY, none[0], 0);
        skip(6 hours);
        handle(operation(agent, AGENT_KEY, abi.encodeCall(account.rate, (agent, used, 90))));
        handle(operation(agent, AGENT_KEY, abi.encodeCall(account.reclaim, (abandoned))));
        handle(operation(agent, AGENT_KEY, abi.encodeCall(account.creditRefunds, (none))));
        vm.assertTrue(reputation.isRated(used));
        vm.assertEq(books(agent).used, PRICE);
    }

    function test_aKeyMakesNoOtherCall() public {
        grant(STRANGER, limits());
        bytes[7] memory calls = [
            abi.encodeCall(account.execute, (address(usdc), 0, abi.encodeCall(usdc.transfer, (agent, 1)))),
            abi.encodeCall(account.grant, (agent, limits())),
            abi.encodeCall(account.revoke, (STRANGER)),
            abi.encodeCall(account.withdraw, (usdc, 1)),
            abi.encodeCall(account.rate, (STRANGER, 1, 0)),
            opening(STRANGER),
            bytes("")
        ];
        for (uint256 i; i < calls.length; ++i) {
            expectInvalid(operation(agent, AGENT_KEY, calls[i]), AgentAccount.CallNotAllowed.selector);
        }
    }

    function testFuzz_aKeyUsesNoOtherSelector(bytes4 selector, bytes calldata rest) public {
        vm.assume(selector != account.open.selector && selector != account.rate.selector);
        vm.assume(selector != account.reclaim.selector && selector != account.creditRefunds.selector);
        bytes memory callData = bytes.concat(selector, abi.encode(agent), rest);
        expectInvalid(operation(agent, AGENT_KEY, callData), AgentAccount.CallNotAllowed.selector);
    }

    function test_aKeyCannotSpendTheAccountsEtherOrUseAnotherPaymaster() public {
        vm.deal(address(account), 1 ether);
        PackedUserOperation memory op = operation(agent, AGENT_KEY, opening(agent));
        op.paymasterAndData[0] ^= 0x01;
        expectInvalid(op, AgentAccount.NotSponsored.selector);
        op.paymasterAndData = "";
        expectInvalid(op, AgentAccount.NotSponsored.selector);
    }

    function test_nobodySignsInAnothersLane() public {
        bytes memory withdrawal = abi.encodeCall(account.withdraw, (usdc, 1));
        expectRejected(operation(agent, OTHER_KEY, opening(agent)), "AA24 signature error");
        expectRejected(operation(buyer, AGENT_KEY, withdrawal), "AA24 signature error");
        PackedUserOperation memory op = operation(address(0), AGENT_KEY, withdrawal);
        op.signature = sign(AGENT_KEY, entryPoint.getUserOpHash(op));
        expectRejected(op, "AA24 signature error");
    }

    function test_theSponsorCannotChangeTheCallOrOutlastTheSignature() public {
        PackedUserOperation memory op = operation(agent, AGENT_KEY, opening(agent));
        bytes memory signed = op.callData;
        op.callData = opening(agent);
        sponsor(op, SPONSOR_KEY, 2 ** 40);
        expectRejected(op, "AA24 signature error");
        op.callData = signed;
        sponsor(op, SPONSOR_KEY, 2 ** 40);
        skip(601);
        expectRejected(op, "AA22 expired or not due");
    }

    function test_anUnknownOrRevokedKeyFailsValidation() public {
        address other = vm.addr(OTHER_KEY);
        expectInvalid(operation(other, OTHER_KEY, opening(other)), SessionKeys.KeyNotGranted.selector);
        revoke(agent);
        expectInvalid(operation(agent, AGENT_KEY, opening(agent)), SessionKeys.KeyIsRevoked.selector);
    }

    function test_aRevocationStopsALaterOperationOfTheSameBundle() public {
        PackedUserOperation[] memory ops = new PackedUserOperation[](2);
        ops[0] = operation(buyer, BUYER_KEY, abi.encodeCall(account.revoke, (agent)));
        ops[1] = operation(agent, AGENT_KEY, opening(agent));
        entryPoint.handleOps(ops, payable(STRANGER));
        vm.assertEq(manager.sessionCount(), 0);
    }

    function test_theOwnerSendsAnOrdinaryOperationOnTheAccountsEther() public {
        (bool funded,) = address(account).call{value: 1 ether}("");
        vm.assertTrue(funded);
        PackedUserOperation memory op =
            operation(address(0), BUYER_KEY, abi.encodeCall(account.withdraw, (usdc, 1)));
        op.paymasterAndData = "";
        op.signature = sign(BUYER_KEY, entryPoint.getUserOpHash(op));
        handle(op);
        assertBalance(buyer, FUNDS + 1);
    }

    function test_thePaymasterPaysOnlyForWhatItsSponsorSigned() public {
        for (uint256 change; change < 5; ++change) {
            PackedUserOperation memory changed = operation(agent, AGENT_KEY, opening(agent));
            if (change == 0) changed.gasFees |= bytes32(uint256(1));
            if (change == 1) changed.accountGasLimits |= bytes32(uint256(1));
            if (change == 2) changed.preVerificationGas = 1;
            if (change == 3) changed.paymasterAndData[51] = 0x01;
            if (change == 4) sponsor(changed, OTHER_KEY, 2 ** 40);
            expectRejected(changed, "AA34 signature error");
        }
        PackedUserOperation memory op = operation(agent, AGENT_KEY, opening(agent));
        sponsor(op, SPONSOR_KEY, 1);
        expectRejected(op, "AA32 paymaster expired or not due");
    }

    function test_onlyTheAdministratorChangesTheSponsor() public {
        expectError(Ownable.OwnableUnauthorizedAccount.selector);
        vm.prank(STRANGER);
        paymaster.setSponsor(STRANGER);
        paymaster.setSponsor(STRANGER);
        expectRejected(operation(agent, AGENT_KEY, opening(agent)), "AA34 signature error");
    }
}
