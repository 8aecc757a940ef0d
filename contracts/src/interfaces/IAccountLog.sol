// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice What a session key may spend. Amounts are in the 6-decimal unit that all allowed assets share.
struct Limits {
    uint96 budget;
    /// @dev Per UTC day.
    uint96 dailyCap;
    uint96 maxPrice;
    uint40 expiresAt;
    /// @dev When not zero, every session that the key opens names this delegation.
    bytes32 delegationId;
    /// @dev Empty means any service.
    uint256[] services;
}

/// @notice Accounts report through their factory, so an indexer follows one address and sees no impostor's events.
interface IAccountLog {
    event AccountCreated(address indexed account, address indexed owner);
    event KeyGranted(address indexed account, address indexed key, Limits limits);
    event KeyRevoked(address indexed account, address indexed key);
    event KeyDebited(address indexed account, address indexed key, uint256 indexed sessionId, uint256 amount);
    event KeyRefunded(
        address indexed account, address indexed key, uint256 indexed sessionId, uint256 amount
    );

    function logGrant(address key, Limits calldata limits) external;
    function logRevocation(address key) external;
    function logDebit(address key, uint256 sessionId, uint256 amount) external;
    function logRefund(address key, uint256 sessionId, uint256 amount) external;
}
