// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager, Voucher} from "../../src/interfaces/IPaymentManager.sol";
import {Payouts} from "../../src/Payouts.sol";
import "../support/Market.sol";

contract SettleBatchTest is Market {
    Voucher[] private batch;

    function add(uint256 key, uint256 id) private {
        batch.push(Voucher(id, PRICE, voucher(key, id, PRICE)));
    }

    function test_skipsWhatItCannotSettle() public {
        add(BUYER_KEY, open(buyer, DEPOSIT));
        add(BUYER_KEY, 1);
        add(OTHER_KEY, open(buyer, DEPOSIT));
        add(BUYER_KEY, open(buyer, DEPOSIT));

        vm.expectEmit();
        emit IPaymentManager.SettlementSkipped(1, IPaymentManager.SessionNotOpen.selector);
        vm.expectEmit();
        emit IPaymentManager.SettlementSkipped(2, IPaymentManager.InvalidVoucher.selector);
        vm.prank(hotKey);
        manager.settleBatch(batch);

        assertStatus(2, Status.Open);
        assertBalance(OPERATOR, 2 * 950);
    }

    function test_aWalletThatBurnsAllGasDoesNotSinkTheBatch() public {
        address wallet = newWallet(buyer);
        add(BUYER_KEY, open(wallet, DEPOSIT));
        add(BUYER_KEY, open(buyer, DEPOSIT));
        vm.etch(wallet, hex"5b5f56");

        vm.prank(hotKey);
        manager.settleBatch{gas: 900_000}(batch);
        assertStatus(1, Status.Open);
        assertStatus(2, Status.Settled);
    }

    function test_tooLittleGasNeverSkipsAGoodVoucher() public {
        add(BUYER_KEY, open(newWallet(buyer), DEPOSIT));
        bool settled;
        for (uint256 gas = 5000; !settled; gas += 250) {
            vm.prank(hotKey);
            (settled,) = address(manager).call{gas: gas}(abi.encodeCall(manager.settleBatch, (batch)));
        }
        assertStatus(1, Status.Settled);
    }

    function test_aWalletThatLackedGasIsNotCountedAsRefusing() public {
        address wallet = newWallet(buyer);
        add(BUYER_KEY, open(wallet, DEPOSIT));
        vm.etch(wallet, hex"5b5f56");

        expectError(Payouts.NotEnoughGas.selector);
        vm.prank(hotKey);
        manager.settleBatch{gas: 480_000}(batch);
    }
}
