"""The scripted models and tools of one run of an app, as test/support/apps/play.ts has them."""

import json
import re
import threading
import traceback

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
REFUSAL = "The person said no."


class ToolFailed(Exception):
    pass


def parameters_of(name):
    return {
        "type": "object",
        "properties": {name: {"type": "string"}},
        "required": [],
        "additionalProperties": True,
    }


def masked(text):
    return re.sub(r"pin\d+x", "[masked]", text)


def pieces(text):
    return [piece for piece in re.split(r"(?= )", text) if piece]


def last_turns(messages, keep, is_user):
    starts = [place for place, message in enumerate(messages) if is_user(message)]
    return messages[starts[-keep] :] if len(starts) >= keep else list(messages)


def last_said(messages, is_user):
    return next(message for message in reversed(messages) if is_user(message))


def nested(chat):
    return "\n".join(
        [
            "<CONVERSATION HISTORY>",
            *(f"{it['role']}: {it['content']}" for it in chat),
            "</CONVERSATION HISTORY>",
        ]
    )


def chat_reply(text, calls):
    made = [
        {
            "id": it["id"],
            "type": "function",
            "function": {"name": it["name"], "arguments": json.dumps(it["input"])},
        }
        for it in calls
    ]
    return {"role": "assistant", "content": text, **({"tool_calls": made} if made else {})}


def chat_result(call_id, text):
    return {"role": "tool", "tool_call_id": call_id, "content": text}


def steps_in(steps, call=None):
    for step in steps:
        yield step, call
        for made in step["calls"]:
            yield from steps_in(made.get("steps", []), made)


class Stage:
    def __init__(self, app):
        self.app = app
        self.requests = {}
        self.tool_inputs = []
        self.results = []
        self.pending = []
        self.calls = []
        self._summaries = 0
        self._lock = threading.Lock()

    def begin(self, turn):
        self.pending = list(steps_in(turn["steps"]))
        self.calls = [call for step, _ in self.pending for call in step["calls"]]

    def model_of(self, agent):
        step = next((step for step, _ in self.pending if step["agent"] == agent), {})
        return step.get("model") or self.app["agents"][agent]["model"]

    def summary(self):
        self._summaries += 1
        return f"So far: summary{self._summaries}x."

    def answer(self, agent, read):
        """`read` gives the request, which a benchmark does not want made."""
        request = (
            json.loads(json.dumps(read(), default=str))
            if self.app.get("keeps", True)
            else {"chat": [], "tools": []}
        )
        asked = [it["content"] for it in request["chat"] if it["role"] == "user"]
        with self._lock:
            own = [it for it in self.pending if it[0]["agent"] == agent]
            assert own, f"{agent} was called once more than the app has steps"
            # Calls to one subagent run side by side, so each is known by its task.
            has_task = (
                it for it in own if it[1] and any(text.endswith(it[1]["input"]["input"]) for text in asked)
            )
            step, _ = found = next(has_task, own[0])
            self.pending.remove(found)
        self.requests[step["id"]] = request
        record = step.get("record")
        is_offered = record and any(tool["name"] == record["name"] for tool in request["tools"])
        return {**step, "calls": [*step["calls"], record] if is_offered else step["calls"]}

    def call_with(self, name, given):
        keys = lambda call: (call["input"].get("key"), call.get("edited", call["input"]).get("key"))  # noqa: E731
        return next(call for call in self.calls if call["name"] == name and given.get("key") in keys(call))

    def note_input(self, name, given):
        self.tool_inputs.append(f"{name} {json.dumps(given)}")

    def execute(self, name, given):
        self.note_input(name, given)
        call = self.call_with(name, given)
        if call.get("fails"):
            raise ToolFailed(call["result"])
        self.results.append(call["result"])
        return call["result"]


class Host:
    """With `options`, the app works through an adapter."""

    def __init__(self, sdk, app, options=None):
        self._sdk, self._options = sdk, options
        self.stage = Stage(app)
        self.renew()
        self._say = sdk.start(app, self.stage, self)

    def renew(self):
        self.adapter = self._options and self._sdk.create_adapter(**self._options)

    async def say(self, turn, history):
        self.stage.begin(turn)
        if self.stage.app.get("adapterPerTurn"):
            self.renew()
        history, text = await self._say(turn, history)
        assert not self.stage.pending, f"turn {turn['index']} ended before {self.stage.pending[0][0]['id']}"
        return history, text


async def play(sdk, app, options=None):
    host = Host(sdk, app, options)
    histories, outputs, error = [], [], None
    try:
        for turn in app["turns"]:
            if options and turn.get("constraint"):
                options["ledger"].run(options["run"]).agent("user").constraint(text=turn["constraint"])
            history, text = await host.say(turn, histories[turn["after"]] if "after" in turn else [])
            histories.append(history)
            outputs.append(text)
    except Exception:
        error = {"stack": traceback.format_exc()}
    stage = host.stage
    shown = {"requests": stage.requests, "toolInputs": sorted(stage.tool_inputs), "results": stage.results}
    return {**shown, "outputs": outputs, "error": error}
