// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

enum Status {
    None,
    Open,
    Settled,
    Reclaimed
}

/// @dev Only `status` and `spent` change after opening. The fields are ordered to fill four slots.
struct Session {
    address client;
    Status status;
    uint40 expiresAt;
    uint48 serviceId;
    address signer;
    uint80 price;
    uint16 protocolFeeBps;
    address operator;
    uint80 deposit;
    uint16 delegatorShareBps;
    address asset;
    uint80 spent;
    bytes32 delegationId;
}

/// @notice A request for one session. However often it is sent, it opens at most one, before `deadline`.
struct Order {
    uint256 serviceId;
    address asset;
    uint256 deposit;
    uint256 maxPrice;
    address signer;
    bytes32 delegationId;
    bytes32 salt;
    uint256 deadline;
}

struct Voucher {
    uint256 sessionId;
    uint256 cumulativeAmount;
    bytes signature;
}

/// @notice An EIP-3009 `TransferWithAuthorization` to an operator's till, as an x402 client signs it.
struct Authorization {
    address from;
    uint256 value;
    uint256 validAfter;
    uint256 validBefore;
    bytes32 nonce;
    bytes signature;
}

/// @notice Escrows a deposit per session, and splits it by the last voucher that the payer signed. What is paid
/// to an operator's till, with no session, is split in the same way.
/// @dev An asset must move exactly the amount asked for, must not rebase, and must not call its holders.
interface IPaymentManager {
    event SessionOpened(
        uint256 indexed sessionId, address indexed client, address indexed operator, Session session
    );
    event SessionSettled(
        uint256 indexed sessionId,
        uint256 amount,
        uint256 protocolFee,
        uint256 delegatorShare,
        uint256 operatorShare,
        uint256 refund
    );
    event SessionReclaimed(uint256 indexed sessionId, uint256 refund);
    /// @param reason The error that `settle` would have reverted with.
    event SettlementSkipped(uint256 indexed sessionId, bytes4 reason);
    /// @param serviceId With `payer`, zero for money that reached the till by any route but `collect`.
    event TillForwarded(
        address indexed operator,
        uint256 indexed serviceId,
        address indexed payer,
        address asset,
        uint256 amount,
        uint256 protocolFee,
        uint256 delegatorShare,
        uint256 operatorShare
    );
    event FeesSet(uint16 protocolFeeBps, uint16 delegatorShareBps);
    event TreasurySet(address treasury);
    event InactivityTimeoutSet(uint32 inactivityTimeout);

    error PriceAboveMaximum(uint256 price, uint256 maxPrice);
    error DepositBelowPrice(uint256 deposit, uint256 price);
    error FreeService();
    error OrderLapsed();
    error OrderAlreadyOpened(uint256 sessionId);
    error SessionNotOpen();
    error SessionNotExpired(uint256 expiresAt);
    error NotSessionOperator();
    error AmountExceedsDeposit();
    error InvalidVoucher();
    error InvalidPayment();
    error FeeAboveCap();
    error InvalidTreasury();
    error InvalidTimeout();

    /// @notice Opens a session with the caller's tokens, at the listed price if that is at most `maxPrice`.
    /// @param signer The key whose vouchers are good for the session's whole life. Zero means the client.
    function openSession(
        uint256 serviceId,
        address asset,
        uint256 deposit,
        uint256 maxPrice,
        address signer,
        bytes32 delegationId
    ) external returns (uint256 sessionId);

    /// @notice `openSession` that is safe to send again.
    function openOrder(Order calldata order) external returns (uint256 sessionId);

    /// @notice `openOrder` on anyone's gas.
    /// @param signature The client's EIP-3009 `ReceiveWithAuthorization`. Its nonce is the hash of the order, so
    /// a relayer can change no term.
    function openWithAuthorization(address client, Order calldata order, bytes calldata signature)
        external
        returns (uint256 sessionId);

    /// @notice Closes a session, for its operator's hot key or owner. An amount of 0 needs no signature.
    /// @dev Stays valid after expiry, until a `reclaim` lands.
    function settle(uint256 sessionId, uint256 cumulativeAmount, bytes calldata signature) external;

    /// @notice Settles each voucher that `settle` would take, and skips the others.
    function settleBatch(Voucher[] calldata vouchers) external;

    /// @notice Sends an expired session's whole deposit back to its client. Anyone may call it.
    function reclaim(uint256 sessionId) external;

    /// @notice Redeems an authorization to the till of a service's operator, and splits it at the present rates.
    /// @dev For the operator's hot key or owner, since it says which service earned the money. It holds for a
    /// service that was paused or repriced while its tool ran.
    function collect(uint256 serviceId, address asset, Authorization calldata authorization) external;

    /// @notice Splits all that an operator's till holds of an asset. Anyone may call it.
    /// @param asset One that the registry doesn't allow, or zero for ether, goes to the operator whole.
    function forward(address operator, address asset) external;

    /// @notice Can be paid before it is deployed, which its first forwarding does.
    function tillOf(address operator) external view returns (address);

    /// @notice An unknown id gives a session whose status is `None`.
    function getSession(uint256 sessionId) external view returns (Session memory);

    /// @notice The session that an order opened, or 0.
    function sessionOfOrder(address client, address signer, bytes32 salt) external view returns (uint256);

    /// @notice Whether the signature is the pinned signer's, or one that the client accepts through ERC-1271.
    /// @dev A client can take the second kind back at any time.
    function isSigned(Voucher calldata voucher) external view returns (bool);

    function voucherDigest(uint256 sessionId, uint256 cumulativeAmount) external view returns (bytes32);
}
