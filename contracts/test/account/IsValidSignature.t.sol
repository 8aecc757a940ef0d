// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Voucher} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Accounts.sol";

contract IsValidSignatureTest is Accounts {
    uint256 private id;

    function setUp() public override {
        super.setUp();
        id = openAs(agent, DEPOSIT);
    }

    function wrapped(uint256 key, bytes32 hash) private view returns (bytes memory) {
        return abi.encodePacked(id, uint256(PRICE), sign(key, hash));
    }

    function accepts(bytes32 hash, bytes memory signature) private view returns (bool) {
        return account.isValidSignature(hash, signature) == account.isValidSignature.selector;
    }

    function test_aKeysVoucherSettlesThroughTheAccount() public {
        bytes memory signature = wrapped(AGENT_KEY, voucherDigest(id, PRICE));
        vm.prank(hotKey);
        manager.settle(id, PRICE, signature);
        assertStatus(id, Status.Settled);
    }

    function test_revokingTakesBackOnlyThatForm() public {
        revoke(agent);
        skip(31 days);
        vm.assertFalse(manager.isSigned(Voucher(id, PRICE, wrapped(AGENT_KEY, voucherDigest(id, PRICE)))));
        settle(AGENT_KEY, id, PRICE);
    }

    function test_refusesAnotherKeysSession() public {
        grant(vm.addr(OTHER_KEY), limits());
        bytes32 hash = voucherDigest(id, PRICE);
        vm.assertFalse(accepts(hash, wrapped(OTHER_KEY, hash)));
        id = open(buyer, DEPOSIT);
        hash = voucherDigest(id, PRICE);
        vm.assertFalse(accepts(hash, wrapped(AGENT_KEY, hash)));
        vm.assertFalse(accepts(hash, abi.encodePacked(id, uint256(PRICE), new bytes(65))));
    }

    function testFuzz_refusesEveryOtherDigest(bytes32 hash) public view {
        vm.assertFalse(accepts(hash, sign(AGENT_KEY, hash)));
        vm.assertFalse(accepts(hash, wrapped(AGENT_KEY, hash)));
        vm.assertFalse(accepts(hash, sign(BUYER_KEY, hash)));
    }

    function test_aKeySignsNoPermit() public {
        bytes32 hash = usdcDigest(abi.encode(usdc.PERMIT_TYPEHASH(), account, agent, FUNDS, 0, 2 ** 40));
        bytes[2] memory forms = [sign(AGENT_KEY, hash), wrapped(AGENT_KEY, hash)];
        for (uint256 i; i < forms.length; ++i) {
            vm.expectRevert("EIP2612: invalid signature");
            usdc.permit(address(account), agent, FUNDS, 2 ** 40, forms[i]);
        }
    }

    function test_aKeySignsNoTransfer() public {
        bytes32 kind = usdc.TRANSFER_WITH_AUTHORIZATION_TYPEHASH();
        bytes32 hash = usdcDigest(abi.encode(kind, account, agent, 1, 0, 2 ** 40, 0));
        bytes[2] memory forms = [sign(AGENT_KEY, hash), wrapped(AGENT_KEY, hash)];
        for (uint256 i; i < forms.length; ++i) {
            vm.expectRevert("FiatTokenV2: invalid signature");
            usdc.transferWithAuthorization(address(account), agent, 1, 0, 2 ** 40, 0, forms[i]);
        }
    }

    function test_aKeySignsNoPermit2Message() public view {
        string memory permissions = "TokenPermissions(address token,uint256 amount)";
        bytes32 kind = keccak256(
            abi.encodePacked(
                "PermitTransferFrom(TokenPermissions permitted,address spender,uint256 nonce,uint256 deadline)",
                permissions
            )
        );
        bytes32 permitted = keccak256(abi.encode(keccak256(bytes(permissions)), usdc, FUNDS));
        bytes32 domain = keccak256(
            abi.encode(
                keccak256("EIP712Domain(string name,uint256 chainId,address verifyingContract)"),
                keccak256("Permit2"),
                block.chainid,
                0x000000000022D473030F116dDEE9F6B43aC78BA3
            )
        );
        bytes32 hash = keccak256(
            abi.encodePacked(hex"1901", domain, keccak256(abi.encode(kind, permitted, agent, 0, 2 ** 40)))
        );
        vm.assertFalse(accepts(hash, sign(AGENT_KEY, hash)));
        vm.assertFalse(accepts(hash, wrapped(AGENT_KEY, hash)));
    }
}
