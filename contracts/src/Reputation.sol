// SPDX-License-Identifier: MIT
pragma solidity ^0.8.28;

import {EIP712} from "@openzeppelin/contracts/utils/cryptography/EIP712.sol";
import {IPaymentManager, Session, Status} from "./interfaces/IPaymentManager.sol";
import {Signatures} from "./Signatures.sol";

/// @notice One rating per settled session, by its client, weighted by what the session paid.
contract Reputation is EIP712 {
    /// @dev The score is `points / weight`. `payers` counts distinct clients who paid something.
    struct Tally {
        uint104 points;
        uint88 weight;
        uint32 count;
        uint32 payers;
    }

    uint8 public constant MAX_SCORE = 100;
    bytes32 private constant RATING_TYPEHASH = keccak256("Rating(uint256 sessionId,uint8 score)");

    IPaymentManager public immutable paymentManager;

    mapping(uint256 sessionId => bool) public isRated;
    mapping(uint256 serviceId => Tally) public ofService;
    mapping(address operator => Tally) public ofOperator;
    mapping(uint256 serviceId => mapping(address client => bool)) private _paidService;
    mapping(address operator => mapping(address client => bool)) private _paidOperator;

    event Rated(
        uint256 indexed sessionId,
        uint256 indexed serviceId,
        address indexed operator,
        address client,
        uint8 score,
        uint256 weight
    );

    error NotSessionClient();
    error SessionNotSettled();
    error AlreadyRated();
    error ScoreAboveMaximum();

    constructor(IPaymentManager paymentManager_) EIP712("FareboxReputation", "1") {
        paymentManager = paymentManager_;
    }

    function rate(uint256 sessionId, uint8 score) external {
        Session memory session = paymentManager.getSession(sessionId);
        require(msg.sender == session.client, NotSessionClient());
        _rate(sessionId, session, score);
    }

    /// @notice `rate` on anyone's gas, with the client's signature of `Rating`.
    function rateWithSignature(uint256 sessionId, uint8 score, bytes calldata signature) external {
        Session memory session = paymentManager.getSession(sessionId);
        bytes32 digest = _hashTypedDataV4(keccak256(abi.encode(RATING_TYPEHASH, sessionId, score)));
        require(Signatures.isFrom(session.client, digest, signature), NotSessionClient());
        _rate(sessionId, session, score);
    }

    function _rate(uint256 sessionId, Session memory session, uint8 score) private {
        require(session.status == Status.Settled, SessionNotSettled());
        require(!isRated[sessionId], AlreadyRated());
        require(score <= MAX_SCORE, ScoreAboveMaximum());

        isRated[sessionId] = true;
        _count(ofService[session.serviceId], _paidService[session.serviceId], session, score);
        _count(ofOperator[session.operator], _paidOperator[session.operator], session, score);
        emit Rated(sessionId, session.serviceId, session.operator, session.client, score, session.spent);
    }

    function _count(
        Tally storage tally,
        mapping(address client => bool) storage paid,
        Session memory session,
        uint8 score
    ) private {
        tally.points += uint104(session.spent) * score;
        tally.weight += session.spent;
        ++tally.count;
        if (session.spent == 0 || paid[session.client]) return;
        paid[session.client] = true;
        ++tally.payers;
    }
}
