// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {SafeCast} from "@openzeppelin/contracts/utils/math/SafeCast.sol";
import {EnumerableSet} from "@openzeppelin/contracts/utils/structs/EnumerableSet.sol";
import {IAccountLog, Limits} from "./interfaces/IAccountLog.sol";
import {IPaymentManager, Session, Status} from "./interfaces/IPaymentManager.sol";

/// @notice The books of an account's session keys: limits, debits and refunds.
abstract contract SessionKeys {
    using EnumerableSet for EnumerableSet.UintSet;

    struct Key {
        /// @dev Deposits, less the refunds credited so far.
        uint96 used;
        /// @dev The same, for the debits of `day`.
        uint96 usedOnDay;
        uint32 day;
        bool granted;
        bool revoked;
        Limits limits;
    }

    struct Debit {
        address key;
        uint32 day;
    }

    /// @notice A session whose refund hasn't been credited, whether or not it is still open.
    struct Outstanding {
        uint256 sessionId;
        bool open;
        uint32 day;
        uint256 deposit;
        uint256 spent;
    }

    uint256 public constant MAX_SERVICES = 64;

    IPaymentManager public immutable paymentManager;
    IAccountLog public immutable factory;

    mapping(address key => Key) internal _keys;
    mapping(uint256 sessionId => Debit) internal _debits;
    mapping(address key => EnumerableSet.UintSet) private _outstanding;

    error InvalidKey();
    error TooManyServices();
    error KeyNotGranted();
    error KeyIsRevoked();
    error KeyExpired();
    error ServiceNotGranted(uint256 serviceId);
    error BudgetExceeded(uint256 left);
    error DailyCapExceeded(uint256 left);

    constructor(IPaymentManager paymentManager_) {
        paymentManager = paymentManager_;
        factory = IAccountLog(msg.sender);
    }

    /// @notice Gives keys back what their closed sessions didn't spend, once each. Skips any other session.
    /// @dev Anyone may call it, since the amounts are the payment manager's.
    function creditRefunds(uint256[] calldata sessionIds) public {
        for (uint256 i; i < sessionIds.length; ++i) {
            _credit(sessionIds[i]);
        }
    }

    /// @notice A key's whole position, as of one block.
    function getKey(address key) external view returns (Key memory, Outstanding[] memory outstanding) {
        outstanding = new Outstanding[](_outstanding[key].length());
        for (uint256 i; i < outstanding.length; ++i) {
            uint256 id = _outstanding[key].at(i);
            Session memory session = paymentManager.getSession(id);
            outstanding[i] = Outstanding(
                id, session.status == Status.Open, _debits[id].day, session.deposit, session.spent
            );
        }
        return (_keys[key], outstanding);
    }

    /// @dev What the key has used stays counted, so a new budget is a new total.
    function _grant(address key, Limits memory limits) internal {
        // The payment manager reads a zero signer as the account itself.
        require(key != address(0) && key != address(this), InvalidKey());
        require(!_keys[key].revoked, KeyIsRevoked());
        require(limits.services.length <= MAX_SERVICES, TooManyServices());

        _keys[key].granted = true;
        _keys[key].limits = limits;
        factory.logGrant(key, limits);
    }

    function _charge(address key, uint256 serviceId, uint256 deposit) internal {
        Key storage books = _keys[key];
        require(_allows(books.limits.services, serviceId), ServiceNotGranted(serviceId));
        uint256 usedToday = books.day == _today() ? books.usedOnDay : 0;
        uint256 left = _less(books.limits.budget, books.used);
        require(deposit <= left, BudgetExceeded(left));
        left = _less(books.limits.dailyCap, usedToday);
        require(deposit <= left, DailyCapExceeded(left));

        books.used += SafeCast.toUint96(deposit);
        books.usedOnDay = SafeCast.toUint96(usedToday + deposit);
        books.day = _today();
    }

    function _record(address key, uint256 sessionId, uint256 deposit) internal {
        _debits[sessionId] = Debit(key, _today());
        _outstanding[key].add(sessionId);
        factory.logDebit(key, sessionId, deposit);
    }

    function _credit(uint256 sessionId) internal {
        Debit memory debit = _debits[sessionId];
        Session memory session = paymentManager.getSession(sessionId);
        if (session.status == Status.Open || !_outstanding[debit.key].remove(sessionId)) return;

        Key storage books = _keys[debit.key];
        uint96 refund = session.deposit - session.spent;
        books.used -= refund;
        // An earlier day's refund must not make room under today's cap.
        if (books.day == debit.day) books.usedOnDay -= refund;
        factory.logRefund(debit.key, sessionId, refund);
    }

    function _requireLive(address key) internal view {
        require(!_keys[key].revoked, KeyIsRevoked());
        require(_keys[key].granted, KeyNotGranted());
        require(block.timestamp < _keys[key].limits.expiresAt, KeyExpired());
    }

    function _allows(uint256[] storage services, uint256 serviceId) private view returns (bool) {
        for (uint256 i; i < services.length; ++i) {
            if (services[i] == serviceId) return true;
        }
        return services.length == 0;
    }

    function _today() private view returns (uint32) {
        return uint32(block.timestamp / 1 days);
    }

    /// @dev A limit may have been lowered under what is already used.
    function _less(uint256 limit, uint256 used) private pure returns (uint256) {
        return limit > used ? limit - used : 0;
    }
}
