// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable, Ownable2Step} from "@openzeppelin/contracts/access/Ownable2Step.sol";
import {IERC1271} from "@openzeppelin/contracts/interfaces/IERC1271.sol";
import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Create2} from "@openzeppelin/contracts/utils/Create2.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {IAuthorizedToken} from "./interfaces/IAuthorizedToken.sol";
import {
    Authorization,
    IPaymentManager,
    Order,
    Session,
    Status,
    Voucher
} from "./interfaces/IPaymentManager.sol";
import {Payouts} from "./Payouts.sol";
import {ServiceRegistry} from "./ServiceRegistry.sol";
import {Signatures} from "./Signatures.sol";
import {Staking} from "./Staking.sol";
import {Till} from "./Till.sol";

/// @notice Sessions, their escrow, and operators' tills. The owner sets future terms, and can touch no deposit.
contract PaymentManager is IPaymentManager, Payouts, EIP712, Ownable2Step {
    using SafeERC20 for IERC20;
    using SafeCast for uint256;

    uint16 public constant MAX_PROTOCOL_FEE_BPS = 1000;
    uint16 public constant MAX_DELEGATOR_SHARE_BPS = 2000;
    uint32 public constant MIN_INACTIVITY_TIMEOUT = 1 hours;
    uint256 private constant BPS = 10_000;
    /// @dev Enough for a passkey wallet with no precompile, and little enough that none can sink a batch.
    uint256 private constant WALLET_GAS = 500_000;
    bytes32 private constant VOUCHER_TYPEHASH =
        keccak256("PaymentVoucher(uint256 sessionId,uint256 cumulativeAmount)");

    ServiceRegistry public immutable registry;
    Staking public immutable staking;
    bytes32 private immutable _tillCodeHash = keccak256(type(Till).creationCode);

    uint64 public sessionCount;
    uint32 public inactivityTimeout;
    uint16 public protocolFeeBps;
    uint16 public delegatorShareBps;
    address public treasury;

    mapping(address client => mapping(address signer => mapping(bytes32 salt => uint256))) public
        sessionOfOrder;
    mapping(uint256 sessionId => Session) private _sessions;

    constructor(address admin, ServiceRegistry registry_, address treasury_)
        EIP712("AIOUMPayments", "1")
        Ownable(admin)
    {
        registry = registry_;
        staking = registry_.staking();
        _setTreasury(treasury_);
        _setFees(500, 1000);
        _setInactivityTimeout(6 hours);
    }

    /// @inheritdoc IPaymentManager
    function openSession(
        uint256 serviceId,
        address asset,
        uint256 deposit,
        uint256 maxPrice,
        address signer,
        bytes32 delegationId
    ) external returns (uint256 sessionId) {
        sessionId = _open(msg.sender, Order(serviceId, asset, deposit, maxPrice, signer, delegationId, 0, 0));
        IERC20(asset).safeTransferFrom(msg.sender, address(this), deposit);
    }

    /// @inheritdoc IPaymentManager
    function openOrder(Order calldata order) external returns (uint256 sessionId) {
        sessionId = _openOnce(msg.sender, order);
        IERC20(order.asset).safeTransferFrom(msg.sender, address(this), order.deposit);
    }

    /// @inheritdoc IPaymentManager
    function openWithAuthorization(address client, Order calldata order, bytes calldata signature)
        external
        returns (uint256 sessionId)
    {
        sessionId = _openOnce(client, order);
        IAuthorizedToken(order.asset)
            .receiveWithAuthorization(
                client,
                address(this),
                order.deposit,
                0,
                order.deadline,
                keccak256(abi.encode(order)),
                signature
            );
    }

    /// @inheritdoc IPaymentManager
    function settle(uint256 sessionId, uint256 cumulativeAmount, bytes calldata signature) external {
        bytes4 refusal = _refusal(sessionId, cumulativeAmount, signature);
        if (refusal != 0) {
            // solhint-disable-next-line no-inline-assembly
            assembly ("memory-safe") {
                mstore(0, refusal)
                revert(0, 4)
            }
        }
        _settle(sessionId, cumulativeAmount);
    }

    /// @inheritdoc IPaymentManager
    function settleBatch(Voucher[] calldata vouchers) external {
        for (uint256 i; i < vouchers.length; ++i) {
            Voucher calldata voucher = vouchers[i];
            bytes4 refusal = _refusal(voucher.sessionId, voucher.cumulativeAmount, voucher.signature);
            if (refusal == 0) _settle(voucher.sessionId, voucher.cumulativeAmount);
            else emit SettlementSkipped(voucher.sessionId, refusal);
        }
    }

    /// @inheritdoc IPaymentManager
    function reclaim(uint256 sessionId) external {
        Session storage session = _sessions[sessionId];
        require(session.status == Status.Open, SessionNotOpen());
        require(block.timestamp >= session.expiresAt, SessionNotExpired(session.expiresAt));

        session.status = Status.Reclaimed;
        emit SessionReclaimed(sessionId, session.deposit);
        _pay(session.asset, session.client, session.deposit);
    }

    /// @inheritdoc IPaymentManager
    function collect(uint256 serviceId, address asset, Authorization calldata authorization) external {
        address operator = registry.operatorOf(serviceId);
        require(operator != address(0) && _actsFor(operator), ServiceRegistry.NotServiceOperator());
        require(authorization.value != 0 && registry.isAllowed(asset), InvalidPayment());

        _redeem(asset, tillOf(operator), authorization);
        // Only this payment, or a stranger's dust in the till could raise the cost past the caller's gas limit.
        _forward(operator, serviceId, authorization.from, asset, authorization.value);
    }

    /// @inheritdoc IPaymentManager
    function forward(address operator, address asset) external {
        address till = tillOf(operator);
        uint256 amount = asset == address(0) ? till.balance : IERC20(asset).balanceOf(till);
        if (amount == 0) return;

        // An unknown token must not enter the reward pools, whose every asset costs each delegator gas.
        if (registry.isAllowed(asset)) _forward(operator, 0, address(0), asset, amount);
        else _deployedTill(operator).release(asset, operator, amount);
    }

    function setFees(uint16 protocolFeeBps_, uint16 delegatorShareBps_) external onlyOwner {
        _setFees(protocolFeeBps_, delegatorShareBps_);
    }

    function setTreasury(address treasury_) external onlyOwner {
        _setTreasury(treasury_);
    }

    function setInactivityTimeout(uint32 inactivityTimeout_) external onlyOwner {
        _setInactivityTimeout(inactivityTimeout_);
    }

    /// @inheritdoc IPaymentManager
    function getSession(uint256 sessionId) external view returns (Session memory) {
        return _sessions[sessionId];
    }

    /// @inheritdoc IPaymentManager
    function isSigned(Voucher calldata voucher) external view returns (bool) {
        return _isSigned(voucher.sessionId, voucher.cumulativeAmount, voucher.signature);
    }

    /// @inheritdoc IPaymentManager
    function voucherDigest(uint256 sessionId, uint256 cumulativeAmount) public view returns (bytes32) {
        return _hashTypedDataV4(keccak256(abi.encode(VOUCHER_TYPEHASH, sessionId, cumulativeAmount)));
    }

    /// @inheritdoc IPaymentManager
    function tillOf(address operator) public view returns (address) {
        return Create2.computeAddress(bytes32(uint256(uint160(operator))), _tillCodeHash);
    }

    function _openOnce(address client, Order calldata order) private returns (uint256 sessionId) {
        mapping(bytes32 salt => uint256) storage opened =
            sessionOfOrder[client][order.signer == address(0) ? client : order.signer];
        require(opened[order.salt] == 0, OrderAlreadyOpened(opened[order.salt]));
        require(block.timestamp < order.deadline, OrderLapsed());

        sessionId = _open(client, order);
        opened[order.salt] = sessionId;
    }

    function _open(address client, Order memory order) private returns (uint256 sessionId) {
        (address operator, uint80 price) = registry.quote(order.serviceId, order.asset);
        require(price != 0, FreeService());
        require(price <= order.maxPrice, PriceAboveMaximum(price, order.maxPrice));
        require(order.deposit >= price, DepositBelowPrice(order.deposit, price));

        Session memory session = Session({
            client: client,
            status: Status.Open,
            expiresAt: (block.timestamp + inactivityTimeout).toUint40(),
            serviceId: order.serviceId.toUint48(),
            signer: order.signer == address(0) ? client : order.signer,
            price: price,
            protocolFeeBps: protocolFeeBps,
            operator: operator,
            deposit: order.deposit.toUint80(),
            delegatorShareBps: delegatorShareBps,
            asset: order.asset,
            spent: 0,
            delegationId: order.delegationId
        });
        sessionId = ++sessionCount;
        _sessions[sessionId] = session;
        emit SessionOpened(sessionId, client, operator, session);
    }

    function _settle(uint256 sessionId, uint256 amount) private {
        Session storage session = _sessions[sessionId];
        session.status = Status.Settled;
        session.spent = amount.toUint80();

        address asset = session.asset;
        (uint256 protocolFee, uint256 delegatorShare, uint256 operatorShare) =
            _split(session.operator, asset, amount, session.protocolFeeBps, session.delegatorShareBps);
        uint256 refund = session.deposit - amount;
        emit SessionSettled(sessionId, amount, protocolFee, delegatorShare, operatorShare, refund);
        _pay(asset, session.client, refund);
    }

    function _redeem(address asset, address till, Authorization memory signed) private {
        IAuthorizedToken(asset)
            .transferWithAuthorization(
                signed.from,
                till,
                signed.value,
                signed.validAfter,
                signed.validBefore,
                signed.nonce,
                signed.signature
            );
    }

    function _forward(address operator, uint256 serviceId, address payer, address asset, uint256 amount)
        private
    {
        _deployedTill(operator).release(asset, address(this), amount);
        (uint256 protocolFee, uint256 delegatorShare, uint256 operatorShare) =
            _split(operator, asset, amount, protocolFeeBps, delegatorShareBps);
        emit TillForwarded(
            operator, serviceId, payer, asset, amount, protocolFee, delegatorShare, operatorShare
        );
    }

    function _deployedTill(address operator) private returns (Till till) {
        till = Till(tillOf(operator));
        if (address(till).code.length == 0) new Till{salt: bytes32(uint256(uint160(operator)))}();
    }

    /// @dev Pays out an operator's revenue. Shares round down, and the operator gets the remainder.
    function _split(address operator, address asset, uint256 amount, uint256 feeBps, uint256 shareBps)
        private
        returns (uint256 protocolFee, uint256 delegatorShare, uint256 operatorShare)
    {
        protocolFee = amount * feeBps / BPS;
        delegatorShare = amount * shareBps / BPS;
        if (delegatorShare != 0 && !staking.reward(operator, asset, delegatorShare)) delegatorShare = 0;
        operatorShare = amount - protocolFee - delegatorShare;

        _pay(asset, treasury, protocolFee);
        _pay(asset, address(staking), delegatorShare);
        _pay(asset, operator, operatorShare);
    }

    function _setFees(uint16 protocolFeeBps_, uint16 delegatorShareBps_) private {
        require(
            protocolFeeBps_ <= MAX_PROTOCOL_FEE_BPS && delegatorShareBps_ <= MAX_DELEGATOR_SHARE_BPS,
            FeeAboveCap()
        );
        protocolFeeBps = protocolFeeBps_;
        delegatorShareBps = delegatorShareBps_;
        emit FeesSet(protocolFeeBps_, delegatorShareBps_);
    }

    function _setTreasury(address treasury_) private {
        require(treasury_ != address(0) && treasury_ != address(this), InvalidTreasury());
        treasury = treasury_;
        emit TreasurySet(treasury_);
    }

    /// @dev No session may outlast a warm-up, or stake could be timed for one settlement.
    function _setInactivityTimeout(uint32 timeout) private {
        require(timeout >= MIN_INACTIVITY_TIMEOUT && timeout <= staking.LOCK_PERIOD(), InvalidTimeout());
        inactivityTimeout = timeout;
        emit InactivityTimeoutSet(timeout);
    }

    /// @return The selector of the error that stops this settlement, or 0.
    function _refusal(uint256 sessionId, uint256 amount, bytes calldata signature)
        private
        view
        returns (bytes4)
    {
        Session storage session = _sessions[sessionId];
        if (session.status != Status.Open) return SessionNotOpen.selector;
        if (!_actsFor(session.operator)) return NotSessionOperator.selector;
        if (amount > session.deposit) return AmountExceedsDeposit.selector;
        if (amount != 0 && !_isSigned(sessionId, amount, signature)) return InvalidVoucher.selector;
        return 0;
    }

    function _actsFor(address operator) private view returns (bool) {
        return msg.sender == operator || staking.operatorOf(msg.sender) == operator;
    }

    function _isSigned(uint256 sessionId, uint256 amount, bytes calldata signature)
        private
        view
        returns (bool accepted)
    {
        Session storage session = _sessions[sessionId];
        bytes32 digest = voucherDigest(sessionId, amount);
        if (Signatures.recovers(session.signer, digest, signature)) return true;
        address client = session.client;
        if (client.code.length == 0) return false;

        bytes memory question = abi.encodeCall(IERC1271.isValidSignature, (digest, signature));
        bytes4 yes = IERC1271.isValidSignature.selector;
        uint256 gasGiven = gasleft();
        // Assembly bounds the wallet's gas and copies only one word of its answer.
        // solhint-disable-next-line no-inline-assembly
        assembly ("memory-safe") {
            let answered := staticcall(WALLET_GAS, client, add(question, 32), mload(question), 0, 32)
            accepted := and(answered, and(gt(returndatasize(), 31), eq(mload(0), yes)))
        }
        // A refusal counts only if the wallet had all its gas. Otherwise a gas estimate would skip it in a batch.
        require(accepted || gasGiven > WALLET_GAS * 33 / 32, NotEnoughGas());
    }
}
