// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "../support/Market.sol";

contract RateTest is Market {
    function rate(address client, uint256 id, uint8 score) private {
        vm.prank(client);
        reputation.rate(id, score);
    }

    function rating(uint256 key, uint256 id, uint8 score) private view returns (bytes memory) {
        bytes memory message = abi.encode(keccak256("Rating(uint256 sessionId,uint8 score)"), id, score);
        return sign(key, digest("FareboxReputation", "1", address(reputation), message));
    }

    function test_manyTinySessionsBarelyMoveAScore() public {
        rate(buyer, spend(10e6), 20);
        address friend = vm.addr(OTHER_KEY);
        fund(friend, FUNDS);
        for (uint256 i; i < 20; ++i) {
            uint256 id = open(friend, PRICE);
            settle(OTHER_KEY, id, PRICE);
            rate(friend, id, 100);
        }
        (uint256 points, uint256 weight, uint256 count, uint256 payers) = reputation.ofService(1);
        vm.assertEq(points / weight, 20);
        vm.assertEq(count, 21);
        vm.assertEq(payers, 2);
        (uint256 operatorPoints,,,) = reputation.ofOperator(OPERATOR);
        vm.assertEq(operatorPoints, points);
    }

    function test_aSessionThatPaidNothingWeighsNothing() public {
        uint256 id = open(buyer, DEPOSIT);
        settle(BUYER_KEY, id, 0);
        rate(buyer, id, 100);
        (uint256 points, uint256 weight,, uint256 payers) = reputation.ofService(1);
        vm.assertEq(points + weight + payers, 0);
    }

    function test_onlyItsClientRatesASessionOnceAndUpTo100() public {
        uint256 id = spend(DEPOSIT);
        expectError(Reputation.NotSessionClient.selector);
        rate(OPERATOR, id, 100);
        expectError(Reputation.ScoreAboveMaximum.selector);
        rate(buyer, id, 101);
        rate(buyer, id, 100);
        expectError(Reputation.AlreadyRated.selector);
        rate(buyer, id, 0);
    }

    function test_anOpenOrReclaimedSessionIsNotRated() public {
        uint256 id = open(buyer, DEPOSIT);
        expectError(Reputation.SessionNotSettled.selector);
        rate(buyer, id, 0);
        skip(6 hours);
        manager.reclaim(id);
        expectError(Reputation.SessionNotSettled.selector);
        rate(buyer, id, 0);
    }

    function test_aSignatureBindsClientSessionAndScore() public {
        uint256 id = spend(DEPOSIT);
        bytes[3] memory wrong =
            [rating(OTHER_KEY, id, 90), rating(BUYER_KEY, id + 1, 90), rating(BUYER_KEY, id, 9)];
        for (uint256 i; i < wrong.length; ++i) {
            expectError(Reputation.NotSessionClient.selector);
            reputation.rateWithSignature(id, 90, wrong[i]);
        }
        vm.etch(buyer, abi.encodePacked(hex"ef0100", registry));
        reputation.rateWithSignature(id, 90, rating(BUYER_KEY, id, 90));
        vm.assertTrue(reputation.isRated(id));
    }

    function test_aSmartWalletRatesThroughErc1271() public {
        uint256 id = open(newWallet(buyer), DEPOSIT);
        settle(BUYER_KEY, id, PRICE);
        reputation.rateWithSignature(id, 90, rating(BUYER_KEY, id, 90));
        vm.assertTrue(reputation.isRated(id));
    }
}
