// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IAccountLog} from "../../src/interfaces/IAccountLog.sol";
import "../support/Accounts.sol";

contract GrantTest is Accounts {
    address private other = vm.addr(OTHER_KEY);

    function grantSignature(uint256 ownerKey, address key, Limits memory granted)
        private
        view
        returns (bytes memory)
    {
        address owner = vm.addr(ownerKey);
        bytes32 nonce = keccak256(abi.encode(account.fundAndGrant.selector, key, granted));
        return sign(ownerKey, receiveDigest(owner, factory.accountOf(owner), granted.budget, 2 ** 40, nonce));
    }

    function topUp(uint256 signerKey, address signedFor, uint96 amount) private returns (bool done) {
        bytes32 nonce = keccak256(abi.encode(account.topUp.selector, signedFor, bytes32(0)));
        bytes memory signature =
            sign(signerKey, receiveDigest(buyer, address(account), amount, 2 ** 40, nonce));
        (done,) = address(account).call(abi.encodeCall(account.topUp, (agent, amount, 0, 2 ** 40, signature)));
    }

    function test_onlyTheOwnerGrantsRevokesWithdrawsAndExecutes() public {
        vm.startPrank(agent);
        expectError(AgentAccount.NotAccountOwner.selector);
        account.grant(agent, limits());
        expectError(AgentAccount.NotAccountOwner.selector);
        account.revoke(agent);
        expectError(AgentAccount.NotAccountOwner.selector);
        account.withdraw(usdc, 1);
        expectError(AgentAccount.NotAccountOwner.selector);
        account.execute(address(usdc), 0, "");

        vm.startPrank(buyer);
        account.withdraw(usdc, FUNDS);
        assertBalance(buyer, 2 * FUNDS);
    }

    function test_aRevokedKeyNeverReturns() public {
        vm.expectEmit();
        emit IAccountLog.KeyRevoked(address(account), agent);
        revoke(agent);
        expectError(SessionKeys.KeyIsRevoked.selector);
        grant(agent, limits());
        vm.assertFalse(topUp(BUYER_KEY, agent, 1));
    }

    function test_refusesKeysAndListsThatCannotWork() public {
        expectError(SessionKeys.InvalidKey.selector);
        grant(address(0), limits());
        expectError(SessionKeys.InvalidKey.selector);
        grant(address(account), limits());
        Limits memory wide = limits();
        wide.services = new uint256[](65);
        expectError(SessionKeys.TooManyServices.selector);
        grant(agent, wide);
    }

    function test_oneSignatureCreatesFundsAndGrants() public {
        usdc.mint(other, BUDGET);
        factory.fundAndGrant(other, agent, limits(), 2 ** 40, grantSignature(OTHER_KEY, agent, limits()));

        account = AgentAccount(payable(factory.accountOf(other)));
        vm.assertEq(account.owner(), other);
        vm.assertEq(factory.ownerOf(address(account)), other);
        assertBalance(address(account), BUDGET);
        openAs(agent, DEPOSIT);
    }

    function test_aRelayerCanChangeNeitherKeyNorLimits() public {
        bytes memory signature = grantSignature(BUYER_KEY, other, limits());
        vm.expectRevert("FiatTokenV2: invalid signature");
        factory.fundAndGrant(buyer, STRANGER, limits(), 2 ** 40, signature);
        Limits memory looser = limits();
        looser.dailyCap += 1;
        vm.expectRevert("FiatTokenV2: invalid signature");
        factory.fundAndGrant(buyer, other, looser, 2 ** 40, signature);
    }

    function test_aPaymentCannotRewriteAnExistingKey() public {
        bytes memory signature = grantSignature(BUYER_KEY, agent, limits());
        expectError(AgentAccount.KeyAlreadyGranted.selector);
        factory.fundAndGrant(buyer, agent, limits(), 2 ** 40, signature);
    }

    function test_aTopUpIsTheOwnersForOneKeyAndCountsOnce() public {
        vm.assertFalse(topUp(AGENT_KEY, agent, 5));
        vm.assertFalse(topUp(BUYER_KEY, other, 5));
        vm.assertTrue(topUp(BUYER_KEY, agent, 5));
        vm.assertFalse(topUp(BUYER_KEY, agent, 5));
        vm.assertEq(books(agent).limits.budget, BUDGET + 5);
        vm.assertEq(books(agent).limits.dailyCap, DAILY_CAP);
        assertBalance(address(account), FUNDS + 5);
    }

    function test_aTopUpRaisesADailyCapThatWasTheWholeBudget() public {
        Limits memory whole = limits();
        whole.dailyCap = BUDGET;
        grant(agent, whole);
        topUp(BUYER_KEY, agent, 5);
        vm.assertEq(books(agent).limits.dailyCap, BUDGET + 5);
    }

    function test_theFactorySpeaksOnlyForItsAccounts() public {
        expectError(AgentAccountFactory.NotAnAccount.selector);
        factory.logRevocation(agent);
        expectError(AgentAccountFactory.InvalidOwner.selector);
        factory.createAccount(address(0));
        vm.assertEq(address(factory.createAccount(buyer)), address(account));
    }
}
