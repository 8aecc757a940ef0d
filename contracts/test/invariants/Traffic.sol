// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Session} from "../../src/interfaces/IPaymentManager.sol";
import "../support/Accounts.sol";

/// @notice Random use of the whole market in two assets, with a ledger of its own to hold the contracts to.
/// @dev An action works out whether it ought to succeed, and fails the run when the contracts disagree.
abstract contract Traffic is Accounts {
    struct Record {
        bytes32 terms;
        Status status;
        uint256 spent;
        uint256 signerKey;
        uint256 day;
        bool rated;
    }

    address[3] internal delegators = [address(0xD1), address(0xD2), address(0xD3)];
    uint256[2] internal agentKeys = [AGENT_KEY, OTHER_KEY];
    LocalUSDC[2] internal assets;
    address[4] internal payees;
    /// @dev Session n is at n - 1.
    Record[] internal records;
    mapping(LocalUSDC => uint256) internal rewardsReceived;
    mapping(LocalUSDC => uint256) internal rewardsPaid;
    mapping(LocalUSDC => uint256) internal leftInTill;
    uint256 private authorizations;

    function setUp() public virtual override {
        super.setUp();
        assets = [usdc, newToken()];
        payees = [TREASURY, OPERATOR, buyer, address(account)];
        registry.setAssetAllowed(address(assets[1]), true);
        assets[1].mint(buyer, FUNDS);
        assets[1].mint(address(account), FUNDS);
        vm.prank(buyer);
        assets[1].approve(address(manager), type(uint256).max);
        Limits memory lasting = limits();
        lasting.expiresAt = type(uint40).max;
        grant(agent, lasting);
        grant(vm.addr(OTHER_KEY), lasting);
        relist(0);
    }

    function openAsBuyer(uint256 deposit, bool second) external {
        LocalUSDC asset = assets[second ? 1 : 0];
        if (asset.isBlacklisted(buyer)) return;
        vm.prank(buyer);
        record(
            manager.openSession(1, address(asset), between(deposit, PRICE, 1e9), PRICE, address(0), 0),
            BUYER_KEY
        );
    }

    function openAsKey(uint256 deposit, uint8 choice) external {
        uint256 key = agentKeys[choice % 2];
        Order memory placed = nextOrder(between(deposit, PRICE, DAILY_CAP));
        placed.asset = address(assets[choice / 2 % 2]);
        if (LocalUSDC(placed.asset).isBlacklisted(address(account))) return;
        uint256[] memory all = new uint256[](records.length);
        for (uint256 i; i < all.length; ++i) {
            all[i] = i + 1;
        }
        bool fits = exposure(key, false) + placed.deposit <= BUDGET
            && exposure(key, true) + placed.deposit <= DAILY_CAP;

        vm.prank(vm.addr(key));
        (bool opened,) = address(account).call(abi.encodeCall(account.open, (vm.addr(key), placed, all)));
        vm.assertTrue(opened == fits);
        if (opened) record(records.length + 1, key);
    }

    function settleOne(uint256 pick, uint256 amount, uint8 fault) external {
        if (records.length == 0) return;
        uint256 id = recent(pick);
        Session memory session = manager.getSession(id);
        LocalUSDC asset = LocalUSDC(session.asset);
        amount = between(amount, 1, session.deposit);
        fault %= 8;
        bytes memory signature = voucher(records[id - 1].signerKey, id, fault == 0 ? amount - 1 : amount);
        (uint256 heldBefore, uint256 stakedBefore) = (heldByPayees(asset), asset.balanceOf(address(staking)));

        vm.prank(fault == 1 ? session.client : hotKey);
        (bool settled,) = address(manager).call(abi.encodeCall(manager.settle, (id, amount, signature)));
        vm.assertTrue(settled == (fault > 1 && records[id - 1].status == Status.Open));
        if (!settled) return;

        uint256 reward = asset.balanceOf(address(staking)) - stakedBefore;
        vm.assertEq(heldByPayees(asset) - heldBefore + reward, session.deposit);
        rewardsReceived[asset] += reward;
        (records[id - 1].status, records[id - 1].spent) = (Status.Settled, amount);
    }

    function payTill(uint256 amount, uint8 choice) external {
        LocalUSDC asset = assets[choice % 2];
        if (asset.isBlacklisted(buyer)) return;
        Authorization memory signed = authorize(asset, between(amount, 1, 1e9), bytes32(++authorizations));
        bool taken = choice / 2 % 3 == 0;
        if (taken) {
            frontRun(asset, signed);
            leftInTill[asset] += signed.value;
        }
        (uint256 heldBefore, uint256 stakedBefore) = (heldByPayees(asset), asset.balanceOf(address(staking)));

        vm.prank(hotKey);
        (bool paid,) = address(manager).call(abi.encodeCall(manager.collect, (1, address(asset), signed)));
        vm.assertTrue(paid != taken);
        // The buyer is one of the payees, so what it paid cancels out.
        uint256 reward = asset.balanceOf(address(staking)) - stakedBefore;
        vm.assertEq(heldByPayees(asset) + reward, heldBefore);
        rewardsReceived[asset] += reward;
    }

    function forwardTill(bool second) external {
        LocalUSDC asset = assets[second ? 1 : 0];
        (uint256 heldBefore, uint256 stakedBefore) = (heldByPayees(asset), asset.balanceOf(address(staking)));
        vm.prank(STRANGER);
        manager.forward(OPERATOR, address(asset));

        uint256 reward = asset.balanceOf(address(staking)) - stakedBefore;
        vm.assertEq(heldByPayees(asset) - heldBefore + reward, leftInTill[asset]);
        rewardsReceived[asset] += reward;
        leftInTill[asset] = 0;
    }

    function reclaimOne(uint256 pick) external {
        if (records.length == 0) return;
        uint256 id = recent(pick);
        bool due = vm.getBlockTimestamp() >= manager.getSession(id).expiresAt;
        (bool reclaimed,) = address(manager).call(abi.encodeCall(manager.reclaim, (id)));
        vm.assertTrue(reclaimed == (due && records[id - 1].status == Status.Open));
        if (reclaimed) records[id - 1].status = Status.Reclaimed;
    }

    function creditOne(uint256 pick) external {
        if (records.length != 0) credit(recent(pick));
    }

    function rateOne(uint256 pick, uint8 score, bool byClient) external {
        if (records.length == 0) return;
        uint256 id = recent(pick);
        Record storage held = records[id - 1];
        vm.prank(byClient ? manager.getSession(id).client : OPERATOR);
        (bool rated,) = address(reputation).call(abi.encodeCall(reputation.rate, (id, score % 101)));
        vm.assertTrue(rated == (byClient && held.status == Status.Settled && !held.rated));
        if (rated) held.rated = true;
    }

    function stakeSome(uint8 who, uint64 amount) external {
        delegate(delegators[who % 3], uint96(amount) + 1);
    }

    function unbondSome(uint8 who, uint256 amount) external {
        address delegator = delegators[who % 3];
        uint256 staked = staking.stakeOf(OPERATOR, delegator);
        (uint256 leaving, uint256 releaseAt) = staking.unbonding(OPERATOR, delegator);
        vm.startPrank(delegator);
        if (leaving != 0 && vm.getBlockTimestamp() >= releaseAt) staking.withdraw(OPERATOR);
        if (staked != 0) staking.unbond(OPERATOR, uint96(who > 200 ? staked : between(amount, 1, staked)));
        vm.stopPrank();
    }

    function claimRewards(uint8 who, bool second) external {
        (address delegator, LocalUSDC asset) = (delegators[who % 3], assets[second ? 1 : 0]);
        if (staking.claimable(OPERATOR, delegator, address(asset)) == 0) return;
        uint256 before = asset.balanceOf(delegator);
        vm.prank(delegator);
        staking.claim(OPERATOR, address(asset));
        rewardsPaid[asset] += asset.balanceOf(delegator) - before;
    }

    function toggleBlock(uint8 who, bool second) external {
        (address payee, LocalUSDC asset) = (payees[who % 4], assets[second ? 1 : 0]);
        if (!asset.isBlacklisted(payee)) return asset.blacklist(payee);
        asset.unBlacklist(payee);
        manager.withdrawCredit(address(asset), payee);
    }

    function wait(uint256 duration) external {
        skip(duration % 30 hours);
    }

    function relist(uint256 seed) public {
        Listing memory changed = listing(uint80(between(seed, 1, PRICE)));
        changed.acceptedAssets = new address[](2);
        (changed.acceptedAssets[0], changed.acceptedAssets[1]) = (address(assets[0]), address(assets[1]));
        vm.prank(OPERATOR);
        registry.update(1, changed);
        manager.setFees(uint16(seed % 1001), uint16(2000 - seed % 2001));
    }

    /// @notice A key's open deposits plus its spending: in all, or for the sessions that it opened today.
    function exposure(uint256 key, bool today) internal view returns (uint256 total) {
        for (uint256 i; i < records.length; ++i) {
            Record storage held = records[i];
            if (held.signerKey != key || (today && held.day != vm.getBlockTimestamp() / 1 days)) continue;
            total += held.status == Status.Open ? manager.getSession(i + 1).deposit : held.spent;
        }
    }

    function termsOf(uint256 id) internal view returns (bytes32) {
        Session memory session = manager.getSession(id);
        (session.status, session.spent) = (Status.None, 0);
        return keccak256(abi.encode(session));
    }

    function record(uint256 id, uint256 signerKey) private {
        records.push(Record(termsOf(id), Status.Open, 0, signerKey, vm.getBlockTimestamp() / 1 days, false));
    }

    /// @dev Favours new sessions, which are more often open.
    function recent(uint256 pick) private view returns (uint256) {
        return records.length - pick % (records.length < 4 ? records.length : 4);
    }

    function heldByPayees(LocalUSDC asset) private view returns (uint256 total) {
        for (uint256 i; i < payees.length; ++i) {
            total += asset.balanceOf(payees[i]) + manager.credits(address(asset), payees[i]);
        }
    }
}
