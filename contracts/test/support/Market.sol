// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Authorization, Order, Status} from "../../src/interfaces/IPaymentManager.sol";
import {LocalUSDC} from "../../src/local/LocalUSDC.sol";
import {PaymentManager} from "../../src/PaymentManager.sol";
import {Reputation} from "../../src/Reputation.sol";
import {Listing, ServiceRegistry} from "../../src/ServiceRegistry.sol";
import {Staking} from "../../src/Staking.sol";
import {vm} from "./Vm.sol";

uint96 constant MINIMUM_STAKE = 10e6;
uint80 constant PRICE = 1000;
uint96 constant DEPOSIT = 100_000;
uint256 constant FUNDS = 1_000_000e6;
uint256 constant BUYER_KEY = 0xB0B;
uint256 constant HOT_KEY = 0x407;
uint256 constant OTHER_KEY = 0x07E;
address constant OPERATOR = address(0x0AE4A704);
address constant TREASURY = address(0x74EA5);
address constant STRANGER = address(0x574A);

/// @notice The contracts, one operator with service 1, and a funded buyer. The test is their administrator.
/// @dev Contracts are loaded from their artifacts, so that the compiler doesn't embed them in every test.
abstract contract Market {
    LocalUSDC internal usdc;
    Staking internal staking;
    ServiceRegistry internal registry;
    PaymentManager internal manager;
    Reputation internal reputation;
    address internal buyer = vm.addr(BUYER_KEY);
    address internal hotKey = vm.addr(HOT_KEY);

    function setUp() public virtual {
        vm.warp(20_000 days + 1 hours);
        usdc = newToken();
        staking = Staking(vm.deployCode("Staking.sol:Staking", abi.encode(this, usdc, MINIMUM_STAKE)));
        registry =
            ServiceRegistry(vm.deployCode("ServiceRegistry.sol:ServiceRegistry", abi.encode(this, staking)));
        manager = PaymentManager(
            vm.deployCode("PaymentManager.sol:PaymentManager", abi.encode(this, registry, TREASURY))
        );
        reputation = Reputation(vm.deployCode("Reputation.sol:Reputation", abi.encode(manager)));
        staking.connect(manager);

        fund(buyer, FUNDS);
        fund(OPERATOR, MINIMUM_STAKE);
        bytes memory agreed = consent(HOT_KEY, OPERATOR);
        vm.prank(OPERATOR);
        staking.register(hotKey, agreed, "profile", MINIMUM_STAKE);
        vm.prank(OPERATOR);
        registry.list(listing(PRICE));
    }

    function newToken() internal returns (LocalUSDC) {
        return LocalUSDC(vm.deployCode("LocalUSDC.sol:LocalUSDC", abi.encode("USD Coin", this)));
    }

    function newWallet(address owner) internal returns (address wallet) {
        wallet = vm.deployCode("LocalWallet.sol:LocalWallet", abi.encode(owner));
        fund(wallet, FUNDS);
    }

    function fund(address holder, uint256 amount) internal {
        usdc.mint(holder, amount);
        vm.startPrank(holder);
        usdc.approve(address(manager), type(uint256).max);
        usdc.approve(address(staking), type(uint256).max);
        vm.stopPrank();
    }

    function listing(uint80 price) internal view returns (Listing memory) {
        address[] memory assets = new address[](1);
        assets[0] = address(usdc);
        return Listing("mcp:test", "https://example.com/mcp", "", 0, price, assets);
    }

    function order(uint256 deposit, bytes32 salt) internal view returns (Order memory) {
        return Order(1, address(usdc), deposit, PRICE, address(0), 0, salt, vm.getBlockTimestamp() + 600);
    }

    function open(address client, uint256 deposit) internal returns (uint256) {
        vm.prank(client);
        return manager.openSession(1, address(usdc), deposit, PRICE, address(0), 0);
    }

    function settle(uint256 key, uint256 id, uint256 amount) internal {
        bytes memory signature = voucher(key, id, amount);
        vm.prank(hotKey);
        manager.settle(id, amount, signature);
    }

    /// @notice The buyer opens a session and spends all of it.
    function spend(uint256 amount) internal returns (uint256 id) {
        id = open(buyer, amount);
        settle(BUYER_KEY, id, amount);
    }

    /// @notice The buyer's authorization to the operator's till, good for ten minutes.
    function authorize(LocalUSDC asset, uint256 value, bytes32 nonce)
        internal
        view
        returns (Authorization memory)
    {
        uint256 deadline = vm.getBlockTimestamp() + 600;
        bytes32 kind = asset.TRANSFER_WITH_AUTHORIZATION_TYPEHASH();
        bytes memory message = abi.encode(kind, buyer, manager.tillOf(OPERATOR), value, 0, deadline, nonce);
        bytes memory signature = sign(BUYER_KEY, digest("USD Coin", "2", address(asset), message));
        return Authorization(buyer, value, 0, deadline, nonce, signature);
    }

    /// @notice Hands an authorization straight to the token, as anyone who has seen it can.
    function frontRun(LocalUSDC asset, Authorization memory signed) internal {
        address till = manager.tillOf(OPERATOR);
        asset.transferWithAuthorization(
            signed.from, till, signed.value, 0, signed.validBefore, signed.nonce, signed.signature
        );
    }

    function delegate(address delegator, uint96 amount) internal {
        fund(delegator, amount);
        vm.prank(delegator);
        staking.stake(OPERATOR, amount);
    }

    function skip(uint256 duration) internal {
        vm.warp(vm.getBlockTimestamp() + duration);
    }

    function expectError(bytes4 selector) internal {
        vm.expectPartialRevert(selector);
    }

    function assertStatus(uint256 id, Status status) internal view {
        vm.assertEq(uint8(manager.getSession(id).status), uint8(status));
    }

    function assertBalance(address holder, uint256 amount) internal view {
        vm.assertEq(usdc.balanceOf(holder), amount);
    }

    function voucher(uint256 key, uint256 id, uint256 amount) internal view returns (bytes memory) {
        return sign(key, voucherDigest(id, amount));
    }

    function voucherDigest(uint256 id, uint256 amount) internal view returns (bytes32) {
        bytes32 kind = keccak256("PaymentVoucher(uint256 sessionId,uint256 cumulativeAmount)");
        return digest("AIOUMPayments", "1", address(manager), abi.encode(kind, id, amount));
    }

    function consent(uint256 key, address operator) internal view returns (bytes memory) {
        bytes32 kind = keccak256("HotKeyConsent(address operator,uint256 nonce)");
        bytes memory message = abi.encode(kind, operator, staking.nonces(vm.addr(key)));
        return sign(key, digest("FareboxStaking", "1", address(staking), message));
    }

    function usdcDigest(bytes memory message) internal view returns (bytes32) {
        return digest("USD Coin", "2", address(usdc), message);
    }

    function receiveDigest(address from, address to, uint256 value, uint256 deadline, bytes32 nonce)
        internal
        view
        returns (bytes32)
    {
        bytes32 kind = usdc.RECEIVE_WITH_AUTHORIZATION_TYPEHASH();
        return usdcDigest(abi.encode(kind, from, to, value, 0, deadline, nonce));
    }

    function digest(bytes memory name, bytes memory version, address verifier, bytes memory message)
        internal
        view
        returns (bytes32)
    {
        bytes32 kind = keccak256(
            "EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)"
        );
        bytes32 domain =
            keccak256(abi.encode(kind, keccak256(name), keccak256(version), block.chainid, verifier));
        return keccak256(abi.encodePacked(hex"1901", domain, keccak256(message)));
    }

    function sign(uint256 key, bytes32 hash) internal pure returns (bytes memory) {
        (uint8 v, bytes32 r, bytes32 s) = vm.sign(key, hash);
        return abi.encodePacked(r, s, v);
    }

    function between(uint256 seed, uint256 least, uint256 most) internal pure returns (uint256) {
        return least + seed % (most - least + 1);
    }
}
