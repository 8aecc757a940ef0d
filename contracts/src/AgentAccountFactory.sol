// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IEntryPoint} from "@account-abstraction/contracts/interfaces/IEntryPoint.sol";
import {Clones} from "@openzeppelin/contracts/proxy/Clones.sol";
import {AgentAccount} from "./AgentAccount.sol";
import {IAccountLog, Limits} from "./interfaces/IAccountLog.sol";
import {IAuthorizedToken} from "./interfaces/IAuthorizedToken.sol";
import {Reputation} from "./Reputation.sol";

/// @notice Makes each owner's one account, at an address that is known beforehand.
contract AgentAccountFactory is IAccountLog {
    address public immutable implementation;

    /// @notice Zero for any address that isn't an account from this factory.
    mapping(address account => address owner) public ownerOf;

    error NotAnAccount();
    error InvalidOwner();

    modifier onlyAccount() {
        require(ownerOf[msg.sender] != address(0), NotAnAccount());
        _;
    }

    constructor(IEntryPoint entryPoint, address paymaster, Reputation reputation, IAuthorizedToken token) {
        implementation = address(new AgentAccount(entryPoint, paymaster, reputation, token));
    }

    /// @notice `AgentAccount.fundAndGrant`, making the account first if need be.
    function fundAndGrant(
        address owner,
        address key,
        Limits calldata limits,
        uint256 deadline,
        bytes calldata signature
    ) external {
        createAccount(owner).fundAndGrant(key, limits, deadline, signature);
    }

    function logGrant(address key, Limits calldata limits) external onlyAccount {
        emit KeyGranted(msg.sender, key, limits);
    }

    function logRevocation(address key) external onlyAccount {
        emit KeyRevoked(msg.sender, key);
    }

    function logDebit(address key, uint256 sessionId, uint256 amount) external onlyAccount {
        emit KeyDebited(msg.sender, key, sessionId, amount);
    }

    function logRefund(address key, uint256 sessionId, uint256 amount) external onlyAccount {
        emit KeyRefunded(msg.sender, key, sessionId, amount);
    }

    /// @notice Returns the owner's account, making it if need be. Anyone may call it.
    function createAccount(address owner) public returns (AgentAccount) {
        require(owner != address(0), InvalidOwner());
        address account = accountOf(owner);
        if (ownerOf[account] == address(0)) {
            ownerOf[account] = owner;
            emit AccountCreated(account, owner);
            Clones.cloneDeterministicWithImmutableArgs(implementation, abi.encodePacked(owner), 0);
        }
        return AgentAccount(payable(account));
    }

    function accountOf(address owner) public view returns (address) {
        return Clones.predictDeterministicAddressWithImmutableArgs(implementation, abi.encodePacked(owner), 0);
    }
}
