// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IEntryPoint} from "@account-abstraction/contracts/interfaces/IEntryPoint.sol";
import {PackedUserOperation} from "@account-abstraction/contracts/interfaces/PackedUserOperation.sol";
import {AgentAccount} from "../../src/AgentAccount.sol";
import {AgentAccountFactory} from "../../src/AgentAccountFactory.sol";
import {Limits} from "../../src/interfaces/IAccountLog.sol";
import {Paymaster} from "../../src/Paymaster.sol";
import {SessionKeys} from "../../src/SessionKeys.sol";
import "./Market.sol";

uint256 constant AGENT_KEY = 0xA6E47;
uint256 constant SPONSOR_KEY = 0x590;
uint96 constant BUDGET = 1e6;
uint96 constant DAILY_CAP = 300_000;

/// @notice The market, with the real EntryPoint and the buyer's account, which has granted one key.
abstract contract Accounts is Market {
    IEntryPoint internal entryPoint;
    Paymaster internal paymaster;
    AgentAccountFactory internal factory;
    AgentAccount internal account;
    address internal agent = vm.addr(AGENT_KEY);
    uint256[] internal none;
    uint256 private _salts;

    function setUp() public virtual override {
        super.setUp();
        string memory artifact =
            vm.readFile("node_modules/@account-abstraction/contracts/artifacts/EntryPoint.json");
        bytes32 salt = 0x0a59dbff790c23c976a548690c27297883cc66b4c67024f9117b0238995e35e9;
        (bool deployed,) = 0x4e59b44847b379578588920cA78FbF26c0B4956C
        .call(bytes.concat(salt, vm.parseJsonBytes(artifact, ".bytecode")));
        vm.assertTrue(deployed);
        entryPoint = IEntryPoint(0x4337084D9E255Ff0702461CF8895CE9E3b5Ff108);
        paymaster = Paymaster(
            vm.deployCode("Paymaster.sol:Paymaster", abi.encode(this, entryPoint, vm.addr(SPONSOR_KEY)))
        );
        paymaster.deposit{value: 1 ether}();
        factory = AgentAccountFactory(
            vm.deployCode(
                "AgentAccountFactory.sol:AgentAccountFactory",
                abi.encode(entryPoint, paymaster, reputation, usdc)
            )
        );
        account = factory.createAccount(buyer);
        usdc.mint(address(account), FUNDS);
        grant(agent, limits());
    }

    function limits() internal view returns (Limits memory) {
        return Limits(BUDGET, DAILY_CAP, PRICE, uint40(vm.getBlockTimestamp() + 30 days), 0, none);
    }

    function grant(address key, Limits memory granted) internal {
        vm.prank(buyer);
        account.grant(key, granted);
    }

    function revoke(address key) internal {
        vm.prank(buyer);
        account.revoke(key);
    }

    function nextOrder(uint256 deposit) internal returns (Order memory) {
        return order(deposit, bytes32(++_salts));
    }

    function openAs(address key, Order memory placed) internal returns (uint256) {
        vm.prank(key);
        return account.open(key, placed, none);
    }

    function openAs(address key, uint256 deposit) internal returns (uint256) {
        return openAs(key, nextOrder(deposit));
    }

    function credit(uint256 id) internal {
        uint256[] memory ids = new uint256[](1);
        ids[0] = id;
        account.creditRefunds(ids);
    }

    function books(address key) internal view returns (SessionKeys.Key memory held) {
        (held,) = account.getKey(key);
    }

    /// @notice A sponsored operation in the first lane of `signer`, signed by `key`.
    function operation(address signer, uint256 key, bytes memory callData)
        internal
        view
        returns (PackedUserOperation memory op)
    {
        op.sender = address(account);
        op.nonce = entryPoint.getNonce(op.sender, uint192(uint160(signer)) << 32);
        op.callData = callData;
        op.accountGasLimits = bytes32(uint256(500_000) << 128 | 2_000_000);
        op.gasFees = bytes32(uint256(1 gwei) << 128 | 1 gwei);
        uint48 until = uint48(vm.getBlockTimestamp() + 600);
        op.signature = abi.encodePacked(until, sign(key, account.operationDigest(op.nonce, callData, until)));
        sponsor(op, SPONSOR_KEY, until);
    }

    function sponsor(PackedUserOperation memory op, uint256 key, uint48 until) internal view {
        op.paymasterAndData = abi.encodePacked(paymaster, uint128(100_000), uint128(0), until);
        op.paymasterAndData =
            bytes.concat(op.paymasterAndData, sign(key, paymaster.sponsorshipDigest(op, until)));
    }

    function handle(PackedUserOperation memory op) internal {
        PackedUserOperation[] memory ops = new PackedUserOperation[](1);
        ops[0] = op;
        entryPoint.handleOps(ops, payable(STRANGER));
    }

    function expectRejected(PackedUserOperation memory op, string memory reason) internal {
        vm.expectRevert(abi.encodeWithSelector(IEntryPoint.FailedOp.selector, 0, reason));
        handle(op);
    }

    function expectInvalid(PackedUserOperation memory op, bytes4 selector) internal {
        vm.expectRevert(
            abi.encodeWithSelector(
                IEntryPoint.FailedOpWithRevert.selector, 0, "AA23 reverted", abi.encodePacked(selector)
            )
        );
        handle(op);
    }
}
