// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {BaseAccount} from "@account-abstraction/contracts/core/BaseAccount.sol";
import {_packValidationData} from "@account-abstraction/contracts/core/Helpers.sol";
import {IEntryPoint} from "@account-abstraction/contracts/interfaces/IEntryPoint.sol";
import {PackedUserOperation} from "@account-abstraction/contracts/interfaces/PackedUserOperation.sol";
import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";
import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";
import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {Limits} from "./interfaces/IAccountLog.sol";
import {IAuthorizedToken} from "./interfaces/IAuthorizedToken.sol";
import {Order, Status} from "./interfaces/IPaymentManager.sol";
import {Reputation} from "./Reputation.sol";
import {SessionKeys} from "./SessionKeys.sol";
import {Signatures} from "./Signatures.sol";

/// @notice An ERC-4337 account whose owner lets session keys open sessions, within limits.
/// @dev The top price binds when a session opens, and only nodes check a delegation. So a stolen key can lose its
/// whole budget, and nothing more.
contract AgentAccount is BaseAccount, SessionKeys, EIP712, IERC1271 {
    using SafeERC20 for IERC20;

    bytes32 private constant OPERATION_TYPEHASH =
        keccak256("Operation(uint256 nonce,bytes callData,uint48 validUntil)");

    Reputation public immutable reputation;
    address public immutable paymaster;
    /// @notice The token whose EIP-3009 signatures prove the owner's will in `fundAndGrant` and `topUp`.
    IAuthorizedToken public immutable token;
    IEntryPoint private immutable _entryPoint;

    error NotAccountOwner();
    error NotSessionKey();
    error NotKeySession();
    error KeyAlreadyGranted();
    error CallNotAllowed();
    error NotSponsored();

    modifier onlyOwner() {
        _requireForExecute();
        _;
    }

    /// @dev For a user operation, validation has tied `key` to the signer. The key is checked again here because
    /// an earlier operation of the same bundle may have revoked it.
    modifier onlyKey(address key) {
        require(msg.sender == address(_entryPoint) || msg.sender == key, NotSessionKey());
        _requireLive(key);
        _;
    }

    constructor(IEntryPoint entryPoint_, address paymaster_, Reputation reputation_, IAuthorizedToken token_)
        SessionKeys(reputation_.paymentManager())
        EIP712("FareboxAccount", "1")
    {
        _entryPoint = entryPoint_;
        paymaster = paymaster_;
        reputation = reputation_;
        token = token_;
    }

    receive() external payable {}

    /// @notice Grants a key, or replaces its limits.
    function grant(address key, Limits calldata limits) external onlyOwner {
        _grant(key, limits);
    }

    /// @notice Ends a key for good. Vouchers for the sessions that it has open stay redeemable.
    function revoke(address key) external onlyOwner {
        _keys[key].revoked = true;
        factory.logRevocation(key);
    }

    function withdraw(IERC20 asset, uint256 amount) external onlyOwner {
        asset.safeTransfer(owner(), amount);
    }

    /// @notice Takes a new key's budget from the owner and grants the key, on one signature and anyone's gas.
    /// @dev A wallet shows the amount, but the limits only as a hash. So this can risk no more than that amount:
    /// the key must be new, and its budget is what is paid in.
    function fundAndGrant(address key, Limits calldata limits, uint256 deadline, bytes calldata signature)
        external
    {
        require(!_keys[key].granted, KeyAlreadyGranted());
        _grant(key, limits);
        _collect(
            limits.budget, deadline, keccak256(abi.encode(this.fundAndGrant.selector, key, limits)), signature
        );
    }

    /// @notice Takes an amount from the owner and adds it to a key's budget, on one signature and anyone's gas.
    /// @dev A daily cap that was the whole budget stays the whole budget.
    function topUp(address key, uint96 amount, bytes32 salt, uint256 deadline, bytes calldata signature)
        external
    {
        _requireLive(key);
        Limits memory limits = _keys[key].limits;
        if (limits.dailyCap == limits.budget) limits.dailyCap += amount;
        limits.budget += amount;
        _grant(key, limits);
        _collect(amount, deadline, keccak256(abi.encode(this.topUp.selector, key, salt)), signature);
    }

    /// @notice Opens a session whose signer is the key, and debits its deposit.
    /// @param closed Sessions whose refunds to credit first.
    function open(address key, Order memory order, uint256[] calldata closed)
        external
        onlyKey(key)
        returns (uint256 sessionId)
    {
        creditRefunds(closed);
        _charge(key, order.serviceId, order.deposit);

        Limits storage limits = _keys[key].limits;
        order.signer = key;
        if (order.maxPrice > limits.maxPrice) order.maxPrice = limits.maxPrice;
        if (limits.delegationId != 0) order.delegationId = limits.delegationId;
        // The key names the asset. Unless the registry allows it, opening reverts and takes this call with it.
        IERC20(order.asset).forceApprove(address(paymentManager), order.deposit);
        sessionId = paymentManager.openOrder(order);
        _record(key, sessionId, order.deposit);
    }

    function rate(address key, uint256 sessionId, uint8 score) external onlyKey(key) {
        require(_debits[sessionId].key == key, NotKeySession());
        reputation.rate(sessionId, score);
        _credit(sessionId);
    }

    /// @notice Takes back an expired session's deposit, and credits its key. Anyone may call it.
    function reclaim(uint256 sessionId) external {
        if (paymentManager.getSession(sessionId).status == Status.Open) paymentManager.reclaim(sessionId);
        _credit(sessionId);
    }

    /// @notice Accepts one thing: a voucher, from the unrevoked key that opened its session.
    /// @dev USDC and Permit2 honour ERC-1271, so anything wider would let a key sign the balance away. The owner's
    /// signatures are refused too, since one meant for the owner's own address could be replayed here.
    /// @param signature The session's id and the cumulative amount (32 bytes each), then the key's 65 bytes.
    function isValidSignature(bytes32 digest, bytes calldata signature) external view returns (bytes4) {
        if (signature.length != 129) return 0xffffffff;
        (uint256 sessionId, uint256 amount) = abi.decode(signature, (uint256, uint256));
        address key = _debits[sessionId].key;
        bool valid = !_keys[key].revoked && digest == paymentManager.voucherDigest(sessionId, amount)
            && Signatures.recovers(key, digest, signature[64:]);
        return valid ? IERC1271.isValidSignature.selector : bytes4(0xffffffff);
    }

    function owner() public view returns (address) {
        return address(bytes20(Clones.fetchCloneArgs(address(this))));
    }

    function entryPoint() public view override returns (IEntryPoint) {
        return _entryPoint;
    }

    function operationDigest(uint256 nonce, bytes calldata callData, uint48 validUntil)
        public
        view
        returns (bytes32)
    {
        return _hashTypedDataV4(
            keccak256(abi.encode(OPERATION_TYPEHASH, nonce, keccak256(callData), validUntil))
        );
    }

    /// @dev The nonce's top 160 bits say who signed, so that no signer can use up another's nonces.
    /// Zero: the owner signed the operation's hash, and it may pay for gas in any way.
    /// An address: it signed `Operation`, and the signature is `validUntil` (6 bytes), then its own. That leaves
    /// gas to the sponsor, whose signature covers it; so the operation must use our paymaster, which never charges
    /// the account.
    function _validateSignature(PackedUserOperation calldata op, bytes32 opHash)
        internal
        view
        override
        returns (uint256)
    {
        address signer = address(uint160(op.nonce >> 96));
        if (signer == address(0)) {
            return _packValidationData(!Signatures.isFrom(owner(), opHash, op.signature), 0, 0);
        }
        require(address(bytes20(op.paymasterAndData)) == paymaster && op.initCode.length == 0, NotSponsored());

        uint48 validUntil = uint48(bytes6(op.signature[:6]));
        bytes32 digest = operationDigest(op.nonce, op.callData, validUntil);
        if (signer == owner()) {
            return _packValidationData(!Signatures.isFrom(signer, digest, op.signature[6:]), validUntil, 0);
        }
        // Validation may not read the clock, so execution checks the key's expiry.
        require(!_keys[signer].revoked, KeyIsRevoked());
        require(_keys[signer].granted, KeyNotGranted());
        require(_isKeyCall(signer, op.callData), CallNotAllowed());
        return _packValidationData(!Signatures.recovers(signer, digest, op.signature[6:]), validUntil, 0);
    }

    function _requireForExecute() internal view override {
        require(msg.sender == address(_entryPoint) || msg.sender == owner(), NotAccountOwner());
    }

    function _collect(uint256 amount, uint256 deadline, bytes32 nonce, bytes calldata signature) private {
        token.receiveWithAuthorization(owner(), address(this), amount, 0, deadline, nonce, signature);
    }

    function _isKeyCall(address key, bytes calldata callData) private pure returns (bool) {
        bytes4 selector = bytes4(callData);
        if (selector == this.open.selector || selector == this.rate.selector) {
            return abi.decode(callData[4:], (address)) == key;
        }
        return selector == this.reclaim.selector || selector == this.creditRefunds.selector;
    }
}
