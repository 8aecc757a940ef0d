// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IPaymentManager, Voucher} from "../../src/interfaces/IPaymentManager.sol";
import {LocalWallet} from "../../src/local/LocalWallet.sol";
import "../support/Market.sol";

contract VoucherSignatureTest is Market {
    uint256 private constant CURVE_ORDER = 0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141;

    function assertRefused(uint256 id, bytes memory signature) private {
        vm.assertFalse(manager.isSigned(Voucher(id, PRICE, signature)));
        expectError(IPaymentManager.InvalidVoucher.selector);
        vm.prank(hotKey);
        manager.settle(id, PRICE, signature);
    }

    function test_refusesAnotherSignerAmountOrSession() public {
        uint256 id = open(buyer, DEPOSIT);
        assertRefused(id, voucher(OTHER_KEY, id, PRICE));
        assertRefused(id, voucher(BUYER_KEY, id, PRICE - 1));
        assertRefused(id, voucher(BUYER_KEY, id + 1, PRICE));
    }

    function test_takesOneFormOfASignature() public {
        uint256 id = open(buyer, DEPOSIT);
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(BUYER_KEY, voucherDigest(id, PRICE));
        assertRefused(id, abi.encodePacked(r, CURVE_ORDER - uint256(s), uint8(55 - v)));
        assertRefused(id, abi.encodePacked(r, s, v - 27));
        assertRefused(id, abi.encodePacked(r, uint256(s) | uint256(v - 27) << 255));
        assertRefused(id, "");
        vm.assertTrue(manager.isSigned(Voucher(id, PRICE, abi.encodePacked(r, s, v))));
    }

    function test_nothingIsSignedForAnUnknownSession() public view {
        vm.assertFalse(manager.isSigned(Voucher(9, PRICE, new bytes(65))));
    }

    function test_aVoucherOutlivesItsSignerGainingCode() public {
        uint256 id = open(buyer, DEPOSIT);
        vm.etch(buyer, abi.encodePacked(hex"ef0100", registry));
        settle(BUYER_KEY, id, PRICE);
        assertStatus(id, Status.Settled);
    }

    function test_aWalletSignsThroughErc1271AndCanTakeItBack() public {
        address wallet = newWallet(buyer);
        (uint256 first, uint256 second) = (open(wallet, DEPOSIT), open(wallet, DEPOSIT));
        settle(BUYER_KEY, first, PRICE);

        vm.prank(buyer);
        LocalWallet(wallet).setOwner(STRANGER);
        assertRefused(second, voucher(BUYER_KEY, second, PRICE));
    }

    function test_aWalletMustAnswerWithTheWholeMagicWord() public {
        address wallet = newWallet(buyer);
        uint256 id = open(wallet, DEPOSIT);
        vm.mockCall(wallet, hex"1626ba7e", hex"1626ba7e");
        assertRefused(id, "");
        vm.mockCall(wallet, hex"1626ba7e", abi.encodePacked(hex"1626ba7e", uint224(1)));
        assertRefused(id, "");
    }
}
