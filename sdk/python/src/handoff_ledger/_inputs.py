# Generated from the gateway's OpenAPI document by `npm run python:models`. Do not edit.
"""The fields that a caller gives for each type of event."""

from typing import Annotated, Any, Literal

from pydantic import Discriminator, with_config
from typing_extensions import NotRequired, TypedDict

from ._json import FIELDS_CONFIG


@with_config(FIELDS_CONFIG)
class RunStartedFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    objective: str
    labels: NotRequired[dict[str, str] | None]
    imported: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class TextPart(TypedDict):
    kind: Literal["text"]
    text: str


@with_config(FIELDS_CONFIG)
class CallPart(TypedDict):
    kind: Literal["call"]
    call_id: str
    tool: str
    arguments: dict[str, Any]


@with_config(FIELDS_CONFIG)
class ResultPart(TypedDict):
    kind: Literal["result"]
    call_id: str
    text: str
    is_error: NotRequired[bool | None]


@with_config(FIELDS_CONFIG)
class ReasoningPart(TypedDict):
    kind: Literal["reasoning"]
    text: NotRequired[str | None]
    signature: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class AttachmentPart(TypedDict):
    kind: Literal["attachment"]
    uri: str
    media_type: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class OtherPart(TypedDict):
    kind: Literal["other"]
    name: str
    data: Any


@with_config(FIELDS_CONFIG)
class TurnFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    role: Literal["system", "user", "assistant", "tool"]
    parts: NotRequired[list[Annotated[TextPart | CallPart | ResultPart | ReasoningPart | AttachmentPart | OtherPart, Discriminator("kind")]] | None]
    model: NotRequired[str | None]
    usage: NotRequired[dict[str, Any] | None]
    continues: NotRequired[str | None]
    text: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class SummaryFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    text: str


@with_config(FIELDS_CONFIG)
class FindingFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    claim: str
    provenance: Literal["observed", "inferred", "assumed"]
    evidence: NotRequired[str | None]
    scope: NotRequired[str | None]
    uncertainty: NotRequired[Literal["fact", "estimate", "interpretation", "prediction"] | None]
    citation: NotRequired[str | None]
    counterevidence: NotRequired[str | None]
    requires_review: NotRequired[bool | None]
    based_on: NotRequired[list[str] | None]
    supersedes: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class RuledOutFields(TypedDict):
    approach: str
    why: str


@with_config(FIELDS_CONFIG)
class DecisionFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    choice: str
    why: str
    ruled_out: NotRequired[list[RuledOutFields] | None]
    based_on: NotRequired[list[str] | None]
    supersedes: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class ArtifactFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    uri: str
    digest: NotRequired[str | None]
    note: NotRequired[str | None]
    call_id: NotRequired[str | None]
    derived: NotRequired[Literal[True] | None]
    change: NotRequired[Literal["added", "modified", "deleted", "reverted", "stashed"] | None]
    undone: NotRequired[Literal[True] | None]


@with_config(FIELDS_CONFIG)
class ReceiptFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    command: str
    outcome: Literal["passed", "failed", "unknown"]
    excerpt: NotRequired[str | None]
    digest: NotRequired[str | None]
    call_id: NotRequired[str | None]
    derived: NotRequired[Literal[True] | None]
    supersedes: NotRequired[str | None]
    no_tests: NotRequired[Literal[True] | None]


@with_config(FIELDS_CONFIG)
class QuestionFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    text: str
    to: NotRequired[str | None]
    handoff: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class AnswerFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    question: str
    text: str


@with_config(FIELDS_CONFIG)
class ForbidsFields(TypedDict):
    action: str
    resource: str
    unless_approved: NotRequired[bool | None]


@with_config(FIELDS_CONFIG)
class ConstraintFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    text: str
    forbids: NotRequired[ForbidsFields | None]


@with_config(FIELDS_CONFIG)
class GrantFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    holder: str
    action: str
    resource: str
    parent: NotRequired[str | None]
    depth: NotRequired[int | None]
    usable: NotRequired[bool | None]
    expires_at: NotRequired[str | None]
    max_uses: NotRequired[int | None]
    arguments: NotRequired[dict[str, Any] | None]


@with_config(FIELDS_CONFIG)
class RevocationFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    target: str


@with_config(FIELDS_CONFIG)
class ActionFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    action: str
    resource: str
    under: NotRequired[str | None]
    arguments: NotRequired[dict[str, Any] | None]
    call_id: NotRequired[str | None]
    blocked: NotRequired[bool | None]
    derived: NotRequired[Literal[True] | None]
    excerpt: NotRequired[str | None]
    minor: NotRequired[Literal[True] | None]
    untraced: NotRequired[Literal[True] | None]
    gated: NotRequired[Literal[True] | None]
    handoff: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class FoundFields(TypedDict):
    code: str
    event: str
    message: str
    related: list[str]


@with_config(FIELDS_CONFIG)
class RedactionFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    target: str
    why: str
    through: NotRequired[Literal[True] | None]
    found: NotRequired[list[FoundFields] | None]


@with_config(FIELDS_CONFIG)
class RetractionFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    targets: list[str]
    why: str


@with_config(FIELDS_CONFIG)
class DraftFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    text: str


@with_config(FIELDS_CONFIG)
class ReviewFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    target: str
    verdict: Literal["pass", "approve", "approved", "verified", "fail", "reject", "rejected", "disputed", "block", "revise"]
    checked: NotRequired[list[str] | None]
    note: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class PublicationFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    draft: str
    uri: NotRequired[str | None]
    digest: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class RunFinishedFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    outcome: Literal["success", "failure", "abandoned"]
    cost_usd: NotRequired[float | None]
    metrics: NotRequired[dict[str, float] | None]


@with_config(FIELDS_CONFIG)
class FileFields(TypedDict):
    path: str
    change: Literal["added", "modified", "deleted", "renamed", "untracked"]
    digest: NotRequired[str | None]
    stamp: NotRequired[str | None]
    from_: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class WorkspaceFields(TypedDict):
    commit: NotRequired[str | None]
    files: list[FileFields]
    more: NotRequired[int | None]
    digest: str


@with_config(FIELDS_CONFIG)
class HandoffRequestedFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    to: str
    shape: Literal["pipeline", "delegate", "return", "escalation", "downshift", "continuation", "takeover"]
    from_: NotRequired[str | None]
    to_model: NotRequired[str | None]
    from_model: NotRequired[str | None]
    objective: NotRequired[str | None]
    done: NotRequired[list[str] | None]
    next_action: NotRequired[str | None]
    focus: NotRequired[list[str] | None]
    implicit: NotRequired[Literal[True] | None]
    note: NotRequired[str | None]
    workspace: NotRequired[WorkspaceFields | None]
    accept_within_ms: NotRequired[int | None]
    heartbeat_ms: NotRequired[int | None]
    finish_within_ms: NotRequired[int | None]
    attempts: NotRequired[int | None]
    handoff: NotRequired[str | None]
    delegate: NotRequired[str | None]
    outcome: NotRequired[Literal["success", "failure"] | None]
    result: NotRequired[Any]


@with_config(FIELDS_CONFIG)
class AlteredFields(TypedDict):
    how: str
    ids: list[str]


@with_config(FIELDS_CONFIG)
class RenderedFields(TypedDict):
    format: str
    digest: str
    omitted: list[str]
    altered: NotRequired[list[AlteredFields] | None]
    version: NotRequired[int | None]


@with_config(FIELDS_CONFIG)
class DriftFields(TypedDict):
    changed: bool
    commit: NotRequired[str | None]
    files: list[str]
    partial: NotRequired[bool | None]


@with_config(FIELDS_CONFIG)
class HandoffAcceptedFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    rendered: NotRequired[RenderedFields | None]
    drift: NotRequired[DriftFields | None]


@with_config(FIELDS_CONFIG)
class DelegateFields(TypedDict):
    id: NotRequired[str | None]
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    to: str
    from_: NotRequired[str | None]
    to_model: NotRequired[str | None]
    from_model: NotRequired[str | None]
    objective: NotRequired[str | None]
    done: NotRequired[list[str] | None]
    next_action: NotRequired[str | None]
    focus: NotRequired[list[str] | None]
    implicit: NotRequired[Literal[True] | None]
    note: NotRequired[str | None]
    workspace: NotRequired[WorkspaceFields | None]
    accept_within_ms: NotRequired[int | None]
    heartbeat_ms: NotRequired[int | None]
    finish_within_ms: NotRequired[int | None]
    attempts: NotRequired[int | None]
    handoff: NotRequired[str | None]


@with_config(FIELDS_CONFIG)
class AuthoriseFields(TypedDict):
    time: NotRequired[str | None]
    traceparent: NotRequired[str | None]
    audience: NotRequired[list[str] | None]
    salt: NotRequired[str | None]
    action: str
    resource: str
    under: NotRequired[str | None]
    arguments: NotRequired[dict[str, Any] | None]
    call_id: NotRequired[str | None]
    excerpt: NotRequired[str | None]
    minor: NotRequired[Literal[True] | None]
    untraced: NotRequired[Literal[True] | None]
    handoff: NotRequired[str | None]


FIELDS_BY_TYPE: dict[str, type] = {
    "run.started": RunStartedFields,
    "turn": TurnFields,
    "summary": SummaryFields,
    "finding": FindingFields,
    "decision": DecisionFields,
    "artifact": ArtifactFields,
    "receipt": ReceiptFields,
    "question": QuestionFields,
    "answer": AnswerFields,
    "constraint": ConstraintFields,
    "grant": GrantFields,
    "revocation": RevocationFields,
    "action": ActionFields,
    "redaction": RedactionFields,
    "retraction": RetractionFields,
    "draft": DraftFields,
    "review": ReviewFields,
    "publication": PublicationFields,
    "run.finished": RunFinishedFields,
    "handoff.requested": HandoffRequestedFields,
    "handoff.accepted": HandoffAcceptedFields,
}
