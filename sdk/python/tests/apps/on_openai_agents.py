"""An app on the OpenAI Agents SDK. It refuses a call that was edited, so its model makes that call itself."""

import json

from agents import (
    Agent,
    FunctionTool,
    Model,
    ModelResponse,
    ModelSettings,
    RunConfig,
    Runner,
    RunState,
    Usage,
    handoff,
    set_trace_processors,
    set_tracing_disabled,
)
from agents.extensions.handoff_filters import remove_all_tools
from agents.run import ModelInputData
from openai.types import responses
from pydantic import BaseModel

from handoff_ledger.adapters.openai_agents import create_adapter as create_adapter

from .stage import (
    PIXEL,
    REFUSAL,
    ToolFailed,
    chat_reply,
    chat_result,
    last_said,
    last_turns,
    masked,
    nested,
    parameters_of,
    pieces,
)

set_trace_processors([])
set_tracing_disabled(True)


def message(role, text):
    return {"role": role, "content": text}


def is_user(item):
    return item.get("role") == "user"


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def as_chat(items):
    chat = []
    for item in items:
        if item.get("type") == "function_call_output":
            chat.append(chat_result(item["call_id"], text_of(item["output"])))
        elif item.get("type") != "function_call":
            chat.append(message(item["role"], text_of(item["content"])))
        else:
            if not chat or chat[-1]["role"] != "assistant":
                chat.append(message("assistant", ""))
            call = {"id": item["call_id"], "name": item["name"], "input": json.loads(item["arguments"])}
            chat[-1].setdefault("tool_calls", []).extend(chat_reply("", [call])["tool_calls"])
    return chat


class StagedModel(Model):
    def __init__(self, stage, agent, model):
        self.stage, self.agent, self.model = stage, agent, model

    async def get_response(
        self, system_instructions, input, model_settings, tools, output_schema, handoffs, tracing, **named
    ):
        def read():
            items = [message("user", input)] if isinstance(input, str) else input
            system = message("system", system_instructions)
            offered = [
                {"name": it.name, "about": it.description, "schema": it.params_json_schema} for it in tools
            ]
            return {
                "tools": [*offered, *({"name": it.tool_name} for it in handoffs)],
                "messages": [system, *items],
                "settings": {"model": self.model, **model_settings.to_json_dict(), **named},
                "chat": [system, *as_chat(items)],
            }

        step = self.stage.answer(self.agent, read)
        words = responses.ResponseOutputText(type="output_text", text=step["text"], annotations=[])
        spoken = responses.ResponseOutputMessage(
            id=f"msg_{step['id']}", type="message", role="assistant", status="completed", content=[words]
        )
        calls = [
            responses.ResponseFunctionToolCall(
                type="function_call",
                call_id=it["id"],
                name=it["name"],
                arguments=json.dumps(it.get("edited", it["input"])),
            )
            for it in step["calls"]
        ]
        usage = Usage(requests=1, input_tokens=120, output_tokens=7, total_tokens=127)
        return ModelResponse([spoken, *calls] if step["text"] else calls, usage, step["id"])

    async def stream_response(self, *args, **named):
        whole = await self.get_response(*args, **named)
        for delta in pieces(whole.output[0].content[0].text if whole.output[0].type == "message" else ""):
            yield responses.ResponseTextDeltaEvent.model_construct(
                type="response.output_text.delta", delta=delta
            )
        fields = (
            "input_tokens",
            "output_tokens",
            "total_tokens",
            "input_tokens_details",
            "output_tokens_details",
        )
        usage = responses.ResponseUsage.model_construct(
            **{name: getattr(whole.usage, name) for name in fields}
        )
        response = responses.Response.model_construct(id=whole.response_id, output=whole.output, usage=usage)
        yield responses.ResponseCompletedEvent.model_construct(type="response.completed", response=response)


class Reason(BaseModel):
    reason: str


class ListSession:
    session_id = "chat"
    session_settings = None

    def __init__(self, items):
        self.items = list(items)

    async def get_items(self, limit=None):
        return list(self.items)

    async def add_items(self, items):
        self.items += items

    async def pop_item(self):
        return self.items.pop()

    async def clear_session(self):
        self.items = []


def mask(items):
    return json.loads(masked(json.dumps(items)))


def filter_of(name, stage):
    shape = {
        "last": lambda items: [last_said(items, is_user)],
        "mask": mask,
        "nest": lambda items: [message("user", nested(as_chat(items)))],
        "summary": lambda items: [message("user", stage.summary()), last_said(items, is_user)],
    }.get(name)

    def shaped(data):
        since = [it for it in (*data.pre_handoff_items, *data.new_items) if it.type != "tool_approval_item"]
        items = [*data.input_history, *(it.to_input_item() for it in since)]
        return data.clone(input_history=tuple(shape(items)), pre_handoff_items=(), new_items=())

    return remove_all_tools if name == "tools" else shape and shaped


def view_of(app):
    def shaped(data):
        items = data.model_data.input
        latest = last_turns(items, 1, is_user)
        before = items[: len(items) - len(latest)]
        shown = {
            "window": last_turns(items, app["keep"], is_user),
            "mask": mask(items),
            "prune": [*(it for it in before if not it.get("type", "").startswith("function_call")), *latest],
            "compact": [message("user", "So far: summary0x."), *latest] if before else items,
        }[app["view"]]
        return ModelInputData(shown, data.model_data.instructions)

    return shaped if app.get("view") else None


def start(app, stage, host):
    def adapted(agent):
        return host.adapter.agent(agent) if host.adapter else agent

    def tool_of(name):
        async def invoke(_context, arguments):
            try:
                return stage.execute(name, json.loads(arguments))
            except ToolFailed as error:
                return f"An error occurred while running the tool. {error}"

        return FunctionTool(
            name,
            name,
            parameters_of("key"),
            invoke,
            strict_json_schema=False,
            needs_approval=name == "deploy",
        )

    def build(name, built):
        if name in built:
            return built[name]
        about = app["agents"][name]
        subagents = [adapted(build(to, built)).as_tool(f"ask_{to}", to) for to in about["subagents"]]
        agent = built[name] = Agent(
            name=name,
            instructions=about["instructions"],
            model=StagedModel(stage, name, stage.model_of(name)),
            tools=[*map(tool_of, about["tools"]), *subagents],
            **({"model_settings": ModelSettings(temperature=0.2)} if app.get("options") else {}),
        )
        agent.handoffs = [transfer_to(to, build(to, built)) for to in about["handoffs"]]
        return agent

    def transfer_to(to, agent):
        def note(_context, given):
            stage.note_input(f"transfer_to_{to}", given.model_dump())

        shape = filter_of(app["agents"][to].get("filter"), stage)
        return handoff(agent, on_handoff=note, input_type=Reason, input_filter=shape)

    async def resumed(first, result):
        call = stage.call_with("deploy", json.loads(result.interruptions[0].arguments))
        host.renew()
        agent = adapted(build(first, {}))
        saved = await RunState.from_string(agent, result.to_state().to_string())
        [asked] = saved.get_interruptions()
        if call["approval"] == "refused":
            saved.reject(asked, rejection_message=REFUSAL)
        else:
            saved.approve(asked)
        return agent, saved

    async def say(turn, history):
        first = turn["steps"][0]["agent"]
        content = [{"type": "input_text", "text": turn["text"]}]
        if turn.get("image"):
            content.append(
                {"type": "input_image", "image_url": f"data:image/png;base64,{PIXEL}", "detail": "auto"}
            )
        said = message("user", content if turn.get("image") or app.get("options") else turn["text"])

        def trimmed(items):
            return last_turns(items, app["keep"], is_user) if app.get("trim") else items

        session = ListSession(history) if app.get("session") else None
        config = RunConfig(
            call_model_input_filter=view_of(app), session_input_callback=lambda old, new: trimmed(old + new)
        )
        agent, given = adapted(build(first, {})), [said] if session else trimmed([*history, said])
        while True:
            settings = {"max_turns": 50, "run_config": config, "session": session}
            if app.get("stream"):
                result = Runner.run_streamed(agent, given, **settings)
                async for _ in result.stream_events():
                    pass
            else:
                result = await Runner.run(agent, given, **settings)
            if not result.interruptions:
                return session.items if session else result.to_input_list(
                    mode="normalized"
                ), result.final_output
            agent, given = await resumed(first, result)

    return say
