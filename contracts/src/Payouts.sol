// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";

/// @notice Pays at once, and keeps a credit for a payee whom the token refuses, so that it blocks nobody else.
abstract contract Payouts {
    using SafeERC20 for IERC20;

    /// @dev Several times the cost of a USDC transfer.
    uint256 private constant TRANSFER_GAS = 200_000;

    mapping(address asset => mapping(address payee => uint256)) public credits;

    event Credited(address indexed asset, address indexed payee, uint256 amount);
    event CreditWithdrawn(address indexed asset, address indexed payee, uint256 amount);

    error NotEnoughGas();

    /// @notice Pays out a credit, if there is one. Anyone may call it; it pays only the payee.
    function withdrawCredit(address asset, address payee) external {
        uint256 amount = credits[asset][payee];
        if (amount == 0) return;

        delete credits[asset][payee];
        emit CreditWithdrawn(asset, payee, amount);
        IERC20(asset).safeTransfer(payee, amount);
    }

    function _pay(address asset, address payee, uint256 amount) internal {
        if (amount == 0) return;
        uint256 gasGiven = gasleft();
        if (IERC20(asset).trySafeTransfer(payee, amount)) return;

        // Otherwise a caller, or a gas estimate, could turn a payment into a credit by starving it.
        require(gasGiven >= TRANSFER_GAS, NotEnoughGas());
        credits[asset][payee] += amount;
        emit Credited(asset, payee, amount);
    }
}
