// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

/// @notice Shares an operator's rewards among its delegators, in proportion to stake that has warmed up.
/// @dev Time runs in epochs. Stake added in one epoch earns from the start of the second after it, so it waits at
/// least a whole epoch, and needs no second transaction. Everything rounds down, in the pool's favour.
library RewardPools {
    uint256 internal constant EPOCH = 1 days;
    /// @dev Above any `uint96` stake, so that every reward raises `perShare`.
    uint256 private constant SCALE = 1e30;

    struct Pool {
        uint96 earning;
        uint96 warming;
        /// @dev The latest epoch that any warming stake starts in. The rest starts in the one before.
        uint64 lastStart;
        address[] assets;
        mapping(address asset => uint256) perShare;
        mapping(uint256 epoch => uint96) startingIn;
        mapping(uint256 epoch => mapping(address asset => uint256)) perShareAtStart;
        mapping(address delegator => Member) members;
    }

    struct Member {
        uint96 earning;
        uint96 warming;
        uint64 start;
        mapping(address asset => uint256) perShareSeen;
        mapping(address asset => uint256) owed;
    }

    /// @dev Stake that the delegator still had warming starts its wait again with the new amount.
    function add(Pool storage pool, address delegator, uint96 amount) internal returns (uint256 earnsFrom) {
        Member storage member = _update(pool, delegator);
        uint64 start = uint64(block.timestamp / EPOCH + 2);

        pool.startingIn[member.start] -= member.warming;
        member.warming += amount;
        member.start = start;
        pool.startingIn[start] += member.warming;
        pool.warming += amount;
        pool.lastStart = start;
        return start * EPOCH;
    }

    /// @dev Takes warming stake first, since it earns nothing yet.
    function remove(Pool storage pool, address delegator, uint96 amount) internal {
        Member storage member = _update(pool, delegator);
        uint96 warming = amount < member.warming ? amount : member.warming;

        member.warming -= warming;
        pool.warming -= warming;
        pool.startingIn[member.start] -= warming;
        member.earning -= amount - warming;
        pool.earning -= amount - warming;
    }

    /// @return False, with nothing shared, when no stake is earning.
    function share(Pool storage pool, address asset, uint256 amount) internal returns (bool) {
        _startWarmed(pool);
        if (pool.earning == 0) return false;

        if (pool.perShare[asset] == 0) pool.assets.push(asset);
        pool.perShare[asset] += amount * SCALE / pool.earning;
        return true;
    }

    function take(Pool storage pool, address delegator, address asset) internal returns (uint256 amount) {
        Member storage member = _update(pool, delegator);
        amount = member.owed[asset];
        delete member.owed[asset];
    }

    function owed(Pool storage pool, address delegator, address asset) internal view returns (uint256) {
        Member storage member = pool.members[delegator];
        uint256 perShare = pool.perShare[asset];
        uint256 scaled = member.earning * (perShare - member.perShareSeen[asset]);
        if (_hasStarted(pool, member)) {
            scaled += member.warming * (perShare - pool.perShareAtStart[member.start][asset]);
        }
        return member.owed[asset] + scaled / SCALE;
    }

    function _update(Pool storage pool, address delegator) private returns (Member storage member) {
        _startWarmed(pool);
        member = pool.members[delegator];
        for (uint256 i; i < pool.assets.length; ++i) {
            address asset = pool.assets[i];
            member.owed[asset] = owed(pool, delegator, asset);
            member.perShareSeen[asset] = pool.perShare[asset];
        }
        if (_hasStarted(pool, member)) {
            member.earning += member.warming;
            member.warming = 0;
        }
    }

    function _startWarmed(Pool storage pool) private {
        if (pool.warming == 0) return;
        for (uint256 epoch = pool.lastStart - 1; epoch <= pool.lastStart; ++epoch) {
            uint96 amount = pool.startingIn[epoch];
            if (amount == 0 || block.timestamp < epoch * EPOCH) continue;

            delete pool.startingIn[epoch];
            pool.warming -= amount;
            pool.earning += amount;
            for (uint256 i; i < pool.assets.length; ++i) {
                pool.perShareAtStart[epoch][pool.assets[i]] = pool.perShare[pool.assets[i]];
            }
        }
    }

    function _hasStarted(Pool storage pool, Member storage member) private view returns (bool) {
        return member.warming != 0 && pool.startingIn[member.start] == 0;
    }
}
