// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {IERC20, SafeERC20} from "@openzeppelin/contracts/token/ERC20/utils/SafeERC20.sol";
import {Address} from "@openzeppelin/contracts/utils/Address.sol";

/// @notice Where one operator is paid without a session: x402's `payTo`. Only the PaymentManager empties it.
/// @dev It takes no arguments, so that its address follows from the PaymentManager's and the operator's alone.
contract Till {
    address private immutable _manager = msg.sender;

    error NotPaymentManager();

    /// @param asset A token, or zero for ether that arrived before the till was deployed.
    function release(address asset, address payee, uint256 amount) external {
        require(msg.sender == _manager, NotPaymentManager());
        if (asset == address(0)) Address.sendValue(payable(payee), amount);
        else SafeERC20.safeTransfer(IERC20(asset), payee, amount);
    }
}
