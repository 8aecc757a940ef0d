// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import "../support/Market.sol";

contract RegisterTest is Market {
    address private other = vm.addr(OTHER_KEY);

    function setUp() public override {
        super.setUp();
        fund(STRANGER, MINIMUM_STAKE);
    }

    function register(address key, bytes memory agreed, uint96 amount) private {
        vm.prank(STRANGER);
        staking.register(key, agreed, "", amount);
    }

    function test_recordsTheIdentity() public view {
        (Staking.Operator memory operator,) = staking.getOperator(OPERATOR);
        vm.assertEq(operator.hotKey, hotKey);
        vm.assertEq(operator.stake, MINIMUM_STAKE);
        vm.assertEq(operator.profileURI, "profile");
        vm.assertEq(staking.operatorOf(hotKey), OPERATOR);
        vm.assertTrue(staking.isActive(OPERATOR));
        vm.assertFalse(staking.isActive(STRANGER));
    }

    function test_anOwnerCanBeItsOwnHotKeyAndRegistersOnce() public {
        register(STRANGER, "", MINIMUM_STAKE);
        expectError(Staking.AlreadyRegistered.selector);
        register(STRANGER, "", MINIMUM_STAKE);
    }

    function test_needsTheMinimumStake() public {
        expectError(Staking.StakeBelowMinimum.selector);
        register(STRANGER, "", MINIMUM_STAKE - 1);
    }

    function test_nobodyClaimsAnothersKey() public {
        bytes memory forAnother = consent(OTHER_KEY, OPERATOR);
        expectError(Staking.NoHotKeyConsent.selector);
        register(other, forAnother, MINIMUM_STAKE);
        expectError(Staking.NoHotKeyConsent.selector);
        register(address(0), new bytes(65), MINIMUM_STAKE);
        bytes memory agreed = consent(HOT_KEY, STRANGER);
        expectError(Staking.HotKeyTaken.selector);
        register(hotKey, agreed, MINIMUM_STAKE);
    }

    function test_aConsentIsGoodOnce() public {
        bytes memory agreed = consent(OTHER_KEY, OPERATOR);
        vm.startPrank(OPERATOR);
        staking.setHotKey(other, agreed);
        staking.setHotKey(OPERATOR, "");
        expectError(Staking.NoHotKeyConsent.selector);
        staking.setHotKey(other, agreed);
    }

    function test_onlyAnOperatorHasAProfileOfBoundedSize() public {
        expectError(Staking.NotRegistered.selector);
        staking.setProfile("mine");
        vm.startPrank(OPERATOR);
        expectError(Staking.ProfileTooLong.selector);
        staking.setProfile(string(new bytes(8193)));
        staking.setProfile("new");
        (Staking.Operator memory operator,) = staking.getOperator(OPERATOR);
        vm.assertEq(operator.profileURI, "new");
    }

    function test_theDeployerConnectsOnce() public {
        expectError(Staking.CannotConnect.selector);
        staking.connect(manager);
        Staking fresh = Staking(vm.deployCode("Staking.sol:Staking", abi.encode(STRANGER, usdc, 1)));
        expectError(Staking.CannotConnect.selector);
        fresh.connect(manager);
    }
}
