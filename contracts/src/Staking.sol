// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {Nonces} from "@openzeppelin/contracts/utils/Nonces.sol";
import {Payouts} from "./Payouts.sol";
import {RewardPools} from "./RewardPools.sol";
import {Signatures} from "./Signatures.sol";

/// @notice Operators, their stake, and the delegators who share their revenue. Nothing is ever slashed.
/// @dev An operator is known by its cold owner's address, which is paid. Its hot key can only settle.
contract Staking is EIP712, Nonces {
    using RewardPools for RewardPools.Pool;
    using SafeERC20 for IERC20;

    struct Operator {
        address hotKey;
        uint96 stake;
        string profileURI;
    }

    struct Unbonding {
        uint96 amount;
        uint64 releaseAt;
    }

    /// @notice The shortest warm-up, the time to unbond, and the longest that a session may last.
    uint256 public constant LOCK_PERIOD = RewardPools.EPOCH;
    uint256 public constant MAX_PROFILE_URI_BYTES = 8192;
    bytes32 private constant CONSENT_TYPEHASH = keccak256("HotKeyConsent(address operator,uint256 nonce)");

    IERC20 public immutable token;
    uint96 public immutable minimumStake;
    address private immutable _deployer;

    Payouts public paymentManager;
    mapping(address hotKey => address operator) public operatorOf;
    mapping(address operator => mapping(address staker => Unbonding)) public unbonding;
    mapping(address operator => Operator) private _operators;
    mapping(address operator => RewardPools.Pool) private _pools;

    event OperatorRegistered(address indexed operator, address indexed hotKey, string profileURI);
    event HotKeySet(address indexed operator, address indexed hotKey);
    event ProfileSet(address indexed operator, string profileURI);
    /// @param total All that the staker now has with the operator.
    /// @param earnsFrom When a delegator's warming stake starts to earn; 0 for the operator's own.
    event Staked(
        address indexed operator, address indexed staker, uint256 amount, uint256 total, uint256 earnsFrom
    );
    event Unbonded(
        address indexed operator, address indexed staker, uint256 amount, uint256 total, uint256 releaseAt
    );
    event StakeWithdrawn(address indexed operator, address indexed staker, uint256 amount);
    event Rewarded(address indexed operator, address indexed asset, uint256 amount);
    event RewardClaimed(
        address indexed operator, address indexed delegator, address indexed asset, uint256 amount
    );

    error AlreadyRegistered();
    error NotRegistered(address operator);
    error HotKeyTaken();
    error NoHotKeyConsent();
    error ProfileTooLong();
    error StakeBelowMinimum(uint256 minimum);
    error ZeroAmount();
    error AmountExceedsStake(uint256 staked);
    error StillUnbonding(uint256 releaseAt);
    error NotPaymentManager();
    error CannotConnect();

    modifier registered(address operator) {
        require(_operators[operator].hotKey != address(0), NotRegistered(operator));
        _;
    }

    constructor(address deployer, IERC20 token_, uint96 minimumStake_) EIP712("FareboxStaking", "1") {
        _deployer = deployer;
        token = token_;
        minimumStake = minimumStake_;
    }

    /// @notice Names the one contract that brings rewards. The deployer does this once, and has no other power.
    function connect(Payouts paymentManager_) external {
        require(msg.sender == _deployer && address(paymentManager) == address(0), CannotConnect());
        paymentManager = paymentManager_;
    }

    /// @param consent The hot key's `HotKeyConsent`, so that nobody claims another's key. Not needed when the
    /// caller is its own hot key.
    function register(address hotKey, bytes calldata consent, string calldata profileURI, uint96 amount)
        external
    {
        require(_operators[msg.sender].hotKey == address(0), AlreadyRegistered());
        require(amount >= minimumStake, StakeBelowMinimum(minimumStake));

        _setHotKey(hotKey, consent);
        _setProfile(profileURI);
        emit OperatorRegistered(msg.sender, hotKey, profileURI);
        if (amount != 0) stake(msg.sender, amount);
    }

    /// @notice From now on the new key settles the operator's sessions, those already open too.
    function setHotKey(address hotKey, bytes calldata consent) external registered(msg.sender) {
        delete operatorOf[_operators[msg.sender].hotKey];
        _setHotKey(hotKey, consent);
        emit HotKeySet(msg.sender, hotKey);
    }

    function setProfile(string calldata profileURI) external registered(msg.sender) {
        _setProfile(profileURI);
        emit ProfileSet(msg.sender, profileURI);
    }

    /// @notice Adds to the caller's own stake when it is the operator, and otherwise delegates.
    function stake(address operator, uint96 amount) public registered(operator) {
        require(amount != 0, ZeroAmount());

        uint256 earnsFrom;
        if (msg.sender == operator) _operators[operator].stake += amount;
        else earnsFrom = _pools[operator].add(msg.sender, amount);
        emit Staked(operator, msg.sender, amount, stakeOf(operator, msg.sender), earnsFrom);
        token.safeTransferFrom(msg.sender, address(this), amount);
    }

    /// @notice Stops the amount counting and earning at once. All that is unbonding is released a period later.
    function unbond(address operator, uint96 amount) external {
        uint256 staked = stakeOf(operator, msg.sender);
        require(amount != 0, ZeroAmount());
        require(amount <= staked, AmountExceedsStake(staked));

        if (msg.sender == operator) _operators[operator].stake -= amount;
        else _pools[operator].remove(msg.sender, amount);
        Unbonding storage leaving = unbonding[operator][msg.sender];
        leaving.amount += amount;
        leaving.releaseAt = uint64(block.timestamp + LOCK_PERIOD);
        emit Unbonded(operator, msg.sender, amount, staked - amount, leaving.releaseAt);
    }

    function withdraw(address operator) external {
        Unbonding memory leaving = unbonding[operator][msg.sender];
        require(leaving.amount != 0, ZeroAmount());
        require(block.timestamp >= leaving.releaseAt, StillUnbonding(leaving.releaseAt));

        delete unbonding[operator][msg.sender];
        emit StakeWithdrawn(operator, msg.sender, leaving.amount);
        token.safeTransfer(msg.sender, leaving.amount);
    }

    function claim(address operator, address asset) external {
        uint256 amount = _pools[operator].take(msg.sender, asset);
        require(amount != 0, ZeroAmount());

        emit RewardClaimed(operator, msg.sender, asset, amount);
        // Rewards that the token once refused to deliver must arrive first, or stake would pay for them.
        paymentManager.withdrawCredit(asset, address(this));
        IERC20(asset).safeTransfer(msg.sender, amount);
    }

    /// @return shared Whether any delegator is earning. If so, the caller then sends the amount.
    function reward(address operator, address asset, uint256 amount) external returns (bool shared) {
        require(msg.sender == address(paymentManager), NotPaymentManager());
        shared = _pools[operator].share(asset, amount);
        if (shared) emit Rewarded(operator, asset, amount);
    }

    /// @notice Whether the operator may list services and take new sessions.
    function isActive(address operator) external view returns (bool) {
        return _operators[operator].hotKey != address(0) && _operators[operator].stake >= minimumStake;
    }

    /// @notice An unknown operator has the zero address as its hot key.
    function getOperator(address operator) external view returns (Operator memory, uint256 delegated) {
        return (_operators[operator], uint256(_pools[operator].earning) + _pools[operator].warming);
    }

    /// @return amount The delegator's stake that isn't earning yet.
    function warmingOf(address operator, address delegator)
        external
        view
        returns (uint256 amount, uint256 earnsFrom)
    {
        RewardPools.Member storage member = _pools[operator].members[delegator];
        earnsFrom = member.start * LOCK_PERIOD;
        if (block.timestamp < earnsFrom) amount = member.warming;
    }

    function claimable(address operator, address delegator, address asset) external view returns (uint256) {
        return _pools[operator].owed(delegator, asset);
    }

    function stakeOf(address operator, address staker) public view returns (uint256) {
        if (staker == operator) return _operators[operator].stake;
        RewardPools.Member storage member = _pools[operator].members[staker];
        return uint256(member.earning) + member.warming;
    }

    function _setHotKey(address hotKey, bytes calldata consent) private {
        require(operatorOf[hotKey] == address(0), HotKeyTaken());
        if (hotKey != msg.sender) {
            bytes32 digest =
                _hashTypedDataV4(keccak256(abi.encode(CONSENT_TYPEHASH, msg.sender, _useNonce(hotKey))));
            require(Signatures.isFrom(hotKey, digest, consent), NoHotKeyConsent());
        }
        _operators[msg.sender].hotKey = hotKey;
        operatorOf[hotKey] = msg.sender;
    }

    function _setProfile(string calldata profileURI) private {
        require(bytes(profileURI).length <= MAX_PROFILE_URI_BYTES, ProfileTooLong());
        _operators[msg.sender].profileURI = profileURI;
    }
}
