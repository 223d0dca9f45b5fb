"""An app on LangChain's agents, as the nodes of a LangGraph graph. Odd seeds use its blocking calls."""

import asyncio
import json
import sys
from typing import Annotated, Any, TypedDict

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain.tools import ToolRuntime
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    HumanMessage,
    ToolMessage,
    messages_from_dict,
    messages_to_dict,
)
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.tools import StructuredTool, ToolException, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command

from handoff_ledger.adapters.langchain import create_adapter as create_adapter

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

USAGE = {"input_tokens": 120, "output_tokens": 7, "total_tokens": 127}


def message(role, text):
    return HumanMessage(text) if role == "user" else AIMessage(text)


def is_user(it):
    return it.type == "human"


def as_chat(it):
    if it.type == "tool":
        return chat_result(it.tool_call_id, it.text)
    if it.type != "ai":
        return {"role": "system" if it.type == "system" else "user", "content": it.text}
    return chat_reply(it.text, [{**call, "input": call["args"]} for call in it.tool_calls])


class StagedModel(BaseChatModel):
    stage: Any
    agent: str
    model: str
    offered: list = []  # noqa: RUF012
    settings: dict = {}  # noqa: RUF012

    @property
    def _llm_type(self):
        return "staged"

    def bind_tools(self, tools, **settings):
        return self.model_copy(update={"offered": tools, "settings": settings})

    def reply(self, messages):
        def read():
            return {
                "tools": [{"name": it.name, "about": it.description} for it in self.offered],
                # A message's id is random, so it differs between any two runs.
                "messages": [it.model_dump(exclude={"id"}) for it in messages],
                "settings": {"model": self.model, **self.settings},
                "chat": [as_chat(it) for it in messages],
            }

        step = self.stage.answer(self.agent, read)
        return step["text"], [
            {"id": it["id"], "name": it["name"], "args": dict(it["input"])} for it in step["calls"]
        ]

    def _generate(self, messages, stop=None, run_manager=None, **_):
        text, calls = self.reply(messages)
        return ChatResult(
            generations=[ChatGeneration(message=AIMessage(text, tool_calls=calls, usage_metadata=USAGE))]
        )

    def _stream(self, messages, stop=None, run_manager=None, **_):
        text, calls = self.reply(messages)
        for piece in pieces(text):
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        chunks = [
            {**call, "args": json.dumps(call["args"]), "index": place} for place, call in enumerate(calls)
        ]
        yield ChatGenerationChunk(message=AIMessageChunk("", tool_call_chunks=chunks, usage_metadata=USAGE))


def mask(messages):
    return messages_from_dict(json.loads(masked(json.dumps(messages_to_dict(messages)))))


def without_tools(messages):
    kept = [it for it in messages if it.type != "tool" and (it.text or it.type != "ai")]
    return [
        AIMessage(it.text, id=it.id, name=it.name) if getattr(it, "tool_calls", None) else it for it in kept
    ]


class Shaping(AgentMiddleware):
    def __init__(self, shape):
        self.shape = shape

    def wrap_model_call(self, request, handler):
        return handler(self.shape(request))

    async def awrap_model_call(self, request, handler):
        return await handler(self.shape(request))


class State(TypedDict):
    # An agent's messages replace the graph's, so what a filter or a summary removed stays removed.
    messages: Annotated[list, lambda _, new: new]


def start(app, stage, host):
    # Before Python 3.11, LangGraph cannot interrupt a coroutine.
    pauses = any("deploy" in it["tools"] for it in app["agents"].values())
    blocks = app.get("seed", 0) % 2 or (pauses and sys.version_info < (3, 11))

    def pruned(messages):
        latest = last_turns(messages, 1, is_user)
        return [*without_tools(messages[: -len(latest)]), *latest]

    filters = {
        "tools": without_tools,
        "last": lambda messages: [last_said(messages, is_user)],
        "mask": mask,
        "nest": lambda messages: [HumanMessage(nested(map(as_chat, messages)))],
        "summary": lambda messages: [HumanMessage(stage.summary()), last_said(messages, is_user)],
    }
    views = {
        "window": lambda messages: last_turns(messages, app["keep"], is_user),
        "mask": mask,
        "prune": pruned,
    }
    view = views.get(app.get("view"), list)

    def tool_of(name):
        def run(**given):
            try:
                return stage.execute(name, given)
            except ToolFailed as error:
                raise ToolException(str(error)) from error

        return StructuredTool(
            name=name, description=name, args_schema=parameters_of("key"), func=run, handle_tool_error=True
        )

    def transfer_to(to):
        @tool(f"transfer_to_{to}", description=to)
        def transfer(reason: str, runtime: ToolRuntime):
            stage.note_input(f"transfer_to_{to}", {"reason": reason})
            messages = [
                *runtime.state["messages"],
                ToolMessage("Transferred", tool_call_id=runtime.tool_call_id),
            ]
            shape = filters.get(app["agents"][to].get("filter"), list)
            return Command(goto=to, graph=Command.PARENT, update={"messages": shape(messages)})

        return transfer

    def ask(to):
        subagent = build(to, checkpointer=False)

        def run(input):
            return subagent.invoke({"messages": [input]})["messages"][-1].text

        async def run_async(input):
            return (await subagent.ainvoke({"messages": [input]}))["messages"][-1].text

        schema = parameters_of("input")
        return StructuredTool(
            name=f"ask_{to}", description=to, args_schema=schema, func=run, coroutine=run_async
        )

    def build(name, **more):
        about = app["agents"][name]

        def model():
            return StagedModel(stage=stage, agent=name, model=stage.model_of(name))

        def shape(request):
            settings = {"temperature": 0.2} if app.get("options") else {}
            return request.override(model=model(), messages=view(request.messages), model_settings=settings)

        middleware = [
            Shaping(shape),
            *([host.adapter.middleware(name=None if blocks else name)] if host.adapter else []),
        ]
        if "deploy" in about["tools"]:
            middleware.insert(0, HumanInTheLoopMiddleware({"deploy": True}))
        if app.get("view") == "compact":
            writer = FakeListChatModel(responses=["So far: summary0x."])
            middleware.insert(
                0, SummarizationMiddleware(writer, trigger=("messages", 8), keep=("messages", 3))
            )
        tools = [
            *map(tool_of, about["tools"]),
            *map(transfer_to, about["handoffs"]),
            *map(ask, about["subagents"]),
        ]
        return create_agent(
            model(), tools, name=name, system_prompt=about["instructions"], middleware=middleware, **more
        )

    members = app["agents"]
    team = [name for name in members if not any(name in it["subagents"] for it in members.values())]
    checkpointer = InMemorySaver() if app.get("session") or pauses else None
    built = {}

    def graph():
        if built.get("adapter", False) is not host.adapter:
            made = StateGraph(State)
            for name in team:
                made.add_node(name, build(name), destinations=tuple(members[name]["handoffs"]))
            made.add_conditional_edges(START, lambda _: built["first"], team)
            built.update(adapter=host.adapter, graph=made.compile(checkpointer=checkpointer))
        return built["graph"]

    async def states(given, config):
        modes = ["messages", "values"] if app.get("stream") else ["values"]
        if blocks:
            return await asyncio.to_thread(lambda: list(graph().stream(given, config, stream_mode=modes)))
        return [it async for it in graph().astream(given, config, stream_mode=modes)]

    async def say(turn, history):
        content = [{"type": "text", "text": turn["text"]}]
        if turn.get("image"):
            content.append({"type": "image_url", "image_url": {"url": f"data:image/png;base64,{PIXEL}"}})
        messages = [
            *history,
            HumanMessage(content if turn.get("image") or app.get("options") else turn["text"]),
        ]
        built["first"] = turn["steps"][0]["agent"]
        config = {"recursion_limit": 100, "configurable": {"thread_id": f"turn-{turn['index']}"}}
        given = {"messages": last_turns(messages, app["keep"], is_user) if app.get("trim") else messages}
        while True:
            state = [value for mode, value in await states(given, config) if mode == "values"][-1]
            if "__interrupt__" not in state:
                return state["messages"], state["messages"][-1].text
            call = stage.call_with("deploy", state["__interrupt__"][0].value["action_requests"][0]["args"])
            decision = {
                "granted": {"type": "approve"},
                "refused": {"type": "reject", "message": REFUSAL},
                "edited": {"type": "edit", "edited_action": {"name": "deploy", "args": call.get("edited")}},
            }[call["approval"]]
            host.renew()
            given = Command(resume={"decisions": [decision]})

    return say
