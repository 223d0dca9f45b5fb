# Generated from the gateway's OpenAPI document by `npm run python:models`. Do not edit.
"""What the gateway answers."""

from typing import Any

from ._view import Field, View


class File(View):
    path = Field[str]("path")
    change = Field[str]("change")
    digest = Field[str | None]("digest")
    stamp = Field[str | None]("stamp")
    from_ = Field[str | None]("from")


class Workspace(View):
    commit = Field[str | None]("commit")
    files = Field[list[File]]("files", File)
    more = Field[int | None]("more")
    digest = Field[str]("digest")


class Drift(View):
    changed = Field[bool]("changed")
    commit = Field[str | None]("commit")
    files = Field[list[str]]("files")
    partial = Field[bool | None]("partial")


class Limits(View):
    accept_within_ms = Field[int | None]("acceptWithinMs")
    heartbeat_ms = Field[int | None]("heartbeatMs")
    finish_within_ms = Field[int | None]("finishWithinMs")
    attempts = Field[int | None]("attempts")


class Retry(View):
    attempt = Field[int]("attempt")
    handoff = Field[str]("handoff")
    from_ = Field[str]("from")
    shape = Field[str]("shape")


class Forbids(View):
    action = Field[str]("action")
    resource = Field[str]("resource")
    unless_approved = Field[bool | None]("unlessApproved")


class RuledOut(View):
    approach = Field[str]("approach")
    why = Field[str]("why")


class Part(View):
    kind = Field[str]("kind")
    text = Field[str | None]("text")
    call_id = Field[str | None]("callId")
    tool = Field[str | None]("tool")
    arguments = Field[dict[str, Any] | None]("arguments")
    is_error = Field[bool | None]("isError")
    signature = Field[str | None]("signature")
    uri = Field[str | None]("uri")
    media_type = Field[str | None]("mediaType")
    name = Field[str | None]("name")
    data = Field[Any]("data")


class Redacted(View):
    fields = Field[list[str]]("fields")
    hash = Field[str]("hash")
    arguments = Field[str | None]("arguments")


class Item(View):
    type = Field[str]("type")
    run = Field[str]("run")
    id = Field[str]("id")
    actor = Field[str]("actor")
    time = Field[str | None]("time")
    traceparent = Field[str | None]("traceparent")
    audience = Field[list[str] | None]("audience")
    signature = Field[str | None]("signature")
    salt = Field[str | None]("salt")
    text = Field[str | None]("text")
    forbids = Field[Forbids | None]("forbids", Forbids)
    seq = Field[int | None]("seq")
    """Absent on a standing constraint, which comes from the policy."""
    logged_at = Field[str | None]("loggedAt")
    holder = Field[str | None]("holder")
    action = Field[str | None]("action")
    resource = Field[str | None]("resource")
    parent = Field[str | None]("parent")
    depth = Field[int | None]("depth")
    usable = Field[bool | None]("usable")
    expires_at = Field[str | None]("expiresAt")
    max_uses = Field[int | None]("maxUses")
    arguments = Field[dict[str, Any] | None]("arguments")
    under = Field[str | None]("under")
    call_id = Field[str | None]("callId")
    blocked = Field[bool | None]("blocked")
    derived = Field[bool | None]("derived")
    excerpt = Field[str | None]("excerpt")
    minor = Field[bool | None]("minor")
    untraced = Field[bool | None]("untraced")
    gated = Field[bool | None]("gated")
    handoff = Field[str | None]("handoff")
    command = Field[str | None]("command")
    outcome = Field[str | None]("outcome")
    digest = Field[str | None]("digest")
    supersedes = Field[str | None]("supersedes")
    no_tests = Field[bool | None]("noTests")
    claim = Field[str | None]("claim")
    provenance = Field[str | None]("provenance")
    evidence = Field[str | None]("evidence")
    scope = Field[str | None]("scope")
    uncertainty = Field[str | None]("uncertainty")
    citation = Field[str | None]("citation")
    counterevidence = Field[str | None]("counterevidence")
    requires_review = Field[bool | None]("requiresReview")
    based_on = Field[list[str] | None]("basedOn")
    status = Field[str | None]("status")
    """In an envelope: as of the request."""
    choice = Field[str | None]("choice")
    why = Field[str | None]("why")
    ruled_out = Field[list[RuledOut] | None]("ruledOut", RuledOut)
    superseded_by = Field[str | None]("supersededBy")
    """In an envelope: the decision that replaced it."""
    uri = Field[str | None]("uri")
    note = Field[str | None]("note")
    change = Field[str | None]("change")
    undone = Field[bool | None]("undone")
    to = Field[str | None]("to")
    question = Field[str | None]("question")
    role = Field[str | None]("role")
    parts = Field[list[Part] | None]("parts", Part)
    model = Field[str | None]("model")
    usage = Field[dict[str, Any] | None]("usage")
    continues = Field[str | None]("continues")
    redacted = Field[Redacted | None]("redacted", Redacted)


class Withheld(View):
    reason = Field[str]("reason")
    type = Field[str]("type")
    count = Field[int]("count")


class Advice(View):
    code = Field[str]("code")
    message = Field[str]("message")


class Envelope(View):
    version = Field[int]("version")
    run = Field[str]("run")
    handoff = Field[str]("handoff")
    from_ = Field[str]("from")
    to = Field[str]("to")
    shape = Field[str]("shape")
    direction = Field[str]("direction")
    interface = Field[str]("interface")
    rule = Field[str]("rule")
    policy = Field[str]("policy")
    digest = Field[str]("digest")
    objective = Field[str]("objective")
    done = Field[list[str]]("done")
    next_action = Field[str | None]("nextAction")
    note = Field[str | None]("note")
    """What the sender said as it transferred."""
    workspace = Field[Workspace | None]("workspace", Workspace)
    """The git folder as the sender left it."""
    drift = Field[Drift | None]("drift", Drift)
    """In a trail: how the receiver found that."""
    limits = Field[Limits | None]("limits", Limits)
    """How long its receiver may take."""
    retry = Field[Retry | None]("retry", Retry)
    """On the ledger's takeover: its number among the attempts, and the request that was the first."""
    delegate = Field[str | None]("delegate")
    """The one that a return names."""
    outcome = Field[str | None]("outcome")
    result = Field[Any]("result")
    constraints = Field[list[Item]]("constraints", Item)
    grants = Field[list[Item]]("grants", Item)
    questions = Field[list[Item]]("questions", Item)
    artifacts = Field[list[Item]]("artifacts", Item)
    findings = Field[list[Item]]("findings", Item)
    decisions = Field[list[Item]]("decisions", Item)
    receipts = Field[list[Item]]("receipts", Item)
    conversation = Field[list[Item]]("conversation", Item)
    withheld = Field[list[Withheld]]("withheld", Withheld)
    advice = Field[list[Advice]]("advice", Advice)
    tokens = Field[int]("tokens")
    concealed = Field[bool | None]("concealed")
    """The lists are empty, because the caller is not the receiver."""


class Notice(View):
    type = Field[str]("type")
    run = Field[str]("run")
    id = Field[str]("id")
    actor = Field[str]("actor")
    time = Field[str | None]("time")
    traceparent = Field[str | None]("traceparent")
    audience = Field[list[str] | None]("audience")
    signature = Field[str | None]("signature")
    salt = Field[str | None]("salt")
    action = Field[str | None]("action")
    resource = Field[str | None]("resource")
    arguments = Field[dict[str, Any] | None]("arguments")
    to = Field[str | None]("to")
    why = Field[str | None]("why")
    seq = Field[int]("seq")
    logged_at = Field[str]("loggedAt")
    handoff = Field[str | None]("handoff")
    limit = Field[str | None]("limit")
    since = Field[str | None]("since")
    valid_until = Field[str | None]("validUntil")
    concealed = Field[bool | None]("concealed")
    """Its audience omits the actor, so its words are left out."""
    handoffs = Field[list[str] | None]("handoffs")
    """The actor's handoffs that it stopped."""
    approvals = Field[list[str] | None]("approvals")
    """The actor's requests that it answered."""
    holder = Field[str | None]("holder")
    parent = Field[str | None]("parent")
    depth = Field[int | None]("depth")
    usable = Field[bool | None]("usable")
    expires_at = Field[str | None]("expiresAt")
    max_uses = Field[int | None]("maxUses")
    approval = Field[str | None]("approval")
    outcome = Field[str | None]("outcome")
    cost_usd = Field[float | None]("costUsd")
    metrics = Field[dict[str, float] | None]("metrics")
    text = Field[str | None]("text")
    question = Field[str | None]("question")
    target = Field[str | None]("target")
    grants = Field[list[str] | None]("grants")
    """The actor's grants that it ended."""


class Authorisation(View):
    allowed = Field[bool]("allowed")
    id = Field[str]("id")
    grant = Field[str | None]("grant")
    code = Field[str | None]("code")
    reason = Field[str | None]("reason")
    unless_approved = Field[bool | None]("unlessApproved")
    """A person's approval would lift the ban."""


class Reply(View):
    question = Field[str]("question")
    timed_out = Field[bool]("timedOut")
    text = Field[str | None]("text")
    by = Field[str | None]("by")


class Copy(View):
    type = Field[str]("type")
    id = Field[str]("id")


class Redaction(View):
    type = Field[str]("type")
    repeated = Field[bool]("repeated")
    """It was redacted before, so nothing was logged."""
    envelopes = Field[int]("envelopes")
    """How many had delivered it."""
    still_shown = Field[str | None]("stillShown")
    """A field that is structure."""
    salted = Field[bool]("salted")
    copies = Field[list[Copy]]("copies", Copy)
    """Events that repeat its main text."""
    removed = Field[bool | None]("removed")
    """The log's own copy is gone. On Kafka the archiver removes it later."""


class Rendering(View):
    body = Field[str | dict[str, Any]]("body")
    """Markdown, or the fields for the provider's request."""
    rendered = Field[Any]("rendered")
    """For the acceptance."""


class WaitingApproval(View):
    type = Field[str]("type")
    run = Field[str]("run")
    id = Field[str]("id")
    actor = Field[str]("actor")
    time = Field[str | None]("time")
    traceparent = Field[str | None]("traceparent")
    audience = Field[list[str] | None]("audience")
    signature = Field[str | None]("signature")
    salt = Field[str | None]("salt")
    action = Field[str]("action")
    resource = Field[str]("resource")
    arguments = Field[dict[str, Any] | None]("arguments")
    to = Field[str | None]("to")
    why = Field[str | None]("why")
    seq = Field[int]("seq")
    logged_at = Field[str]("loggedAt")
    ids = Field[list[str]]("ids")
    """Its own, and those of the same request made again."""


class Transfer(View):
    from_ = Field[str]("from")
    to = Field[str]("to")
    from_model = Field[str | None]("fromModel")
    to_model = Field[str | None]("toModel")
    shape = Field[str]("shape")
    input = Field[Any]("input")
    """The arguments of the sender's last call."""
