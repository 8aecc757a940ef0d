// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {Ownable, Ownable2Step} from "@openzeppelin/contracts/access/Ownable2Step.sol";
import {IERC20Metadata} from "@openzeppelin/contracts/token/ERC20/extensions/IERC20Metadata.sol";
import {Staking} from "./Staking.sol";

struct Listing {
    string category;
    string endpoint;
    string descriptorURI;
    bytes32 descriptorHash;
    uint80 pricePerCall;
    address[] acceptedAssets;
}

struct Service {
    address operator;
    bool active;
    Listing listing;
}

/// @notice What is on sale. A change here applies to new sessions only.
contract ServiceRegistry is Ownable2Step {
    uint256 public constant MAX_CATEGORY_BYTES = 64;
    uint256 public constant MAX_ENDPOINT_BYTES = 512;
    uint256 public constant MAX_DESCRIPTOR_URI_BYTES = 8192;
    uint256 public constant MAX_ASSETS = 8;

    Staking public immutable staking;

    uint256 public serviceCount;
    mapping(address asset => bool) public isAllowed;
    mapping(uint256 serviceId => Service) private _services;
    mapping(address operator => uint256[]) private _servicesOf;

    event ServiceListed(uint256 indexed serviceId, address indexed operator, Listing listing);
    event ServiceUpdated(uint256 indexed serviceId, address indexed operator, Listing listing);
    event ServiceActiveSet(uint256 indexed serviceId, bool active);
    event AssetAllowedSet(address indexed asset, bool allowed);

    error OperatorNotActive(address operator);
    error NotServiceOperator();
    error ServiceNotActive(uint256 serviceId);
    error AssetNotAccepted(address asset);
    error InvalidLength(string field, uint256 least, uint256 most);
    error NotSixDecimals();

    modifier onlyOperator(uint256 serviceId) {
        require(_services[serviceId].operator == msg.sender, NotServiceOperator());
        _;
    }

    constructor(address admin, Staking staking_) Ownable(admin) {
        staking = staking_;
        _setAssetAllowed(address(staking_.token()), true);
    }

    /// @notice Lists a service for the caller, who must be a registered operator's owner with the minimum stake.
    function list(Listing calldata listing) external returns (uint256 serviceId) {
        require(staking.isActive(msg.sender), OperatorNotActive(msg.sender));
        _check(listing);

        serviceId = ++serviceCount;
        _services[serviceId] = Service(msg.sender, true, listing);
        _servicesOf[msg.sender].push(serviceId);
        emit ServiceListed(serviceId, msg.sender, listing);
    }

    function update(uint256 serviceId, Listing calldata listing) external onlyOperator(serviceId) {
        _check(listing);

        _services[serviceId] = Service(msg.sender, _services[serviceId].active, listing);
        emit ServiceUpdated(serviceId, msg.sender, listing);
    }

    function setActive(uint256 serviceId, bool active) external onlyOperator(serviceId) {
        _services[serviceId].active = active;
        emit ServiceActiveSet(serviceId, active);
    }

    /// @dev Prices and budgets treat all assets alike, so each must be a dollar token.
    function setAssetAllowed(address asset, bool allowed) external onlyOwner {
        _setAssetAllowed(asset, allowed);
    }

    /// @notice An unknown id gives a service whose operator is the zero address.
    function getService(uint256 serviceId) external view returns (Service memory) {
        return _services[serviceId];
    }

    function operatorOf(uint256 serviceId) external view returns (address) {
        return _services[serviceId].operator;
    }

    function servicesOf(address operator) external view returns (uint256[] memory) {
        return _servicesOf[operator];
    }

    /// @notice The terms of a session opened now. Reverts with the reason when none can be.
    function quote(uint256 serviceId, address asset) external view returns (address operator, uint80 price) {
        Service storage service = _services[serviceId];
        require(service.active, ServiceNotActive(serviceId));
        require(staking.isActive(service.operator), OperatorNotActive(service.operator));

        address[] storage assets = service.listing.acceptedAssets;
        for (uint256 i; i < assets.length; ++i) {
            if (assets[i] == asset && isAllowed[asset]) {
                return (service.operator, service.listing.pricePerCall);
            }
        }
        revert AssetNotAccepted(asset);
    }

    function _setAssetAllowed(address asset, bool allowed) private {
        require(!allowed || IERC20Metadata(asset).decimals() == 6, NotSixDecimals());
        isAllowed[asset] = allowed;
        emit AssetAllowedSet(asset, allowed);
    }

    function _check(Listing calldata listing) private view {
        _checkLength("category", bytes(listing.category).length, 1, MAX_CATEGORY_BYTES);
        _checkLength("endpoint", bytes(listing.endpoint).length, 1, MAX_ENDPOINT_BYTES);
        _checkLength("descriptorURI", bytes(listing.descriptorURI).length, 0, MAX_DESCRIPTOR_URI_BYTES);
        _checkLength("acceptedAssets", listing.acceptedAssets.length, 1, MAX_ASSETS);
        for (uint256 i; i < listing.acceptedAssets.length; ++i) {
            require(isAllowed[listing.acceptedAssets[i]], AssetNotAccepted(listing.acceptedAssets[i]));
        }
    }

    function _checkLength(string memory field, uint256 length, uint256 least, uint256 most) private pure {
        require(length >= least && length <= most, InvalidLength(field, least, most));
    }
}
