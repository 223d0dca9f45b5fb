"""An app on Google's Agent Development Kit. On odd seeds its model gives calls no ids, as Gemini does."""

import base64
import json
from typing import Any

from google.adk.agents import LlmAgent, RunConfig
from google.adk.agents.run_config import StreamingMode
from google.adk.events import Event
from google.adk.models import BaseLlm, LlmResponse
from google.adk.runners import Runner
from google.adk.sessions import InMemorySessionService
from google.adk.tools import AgentTool, BaseTool
from google.genai import types

from handoff_ledger.adapters.google_adk import create_adapter as create_adapter

from .stage import (
    PIXEL,
    chat_reply,
    chat_result,
    last_said,
    last_turns,
    masked,
    nested,
    parameters_of,
    pieces,
)

USAGE = types.GenerateContentResponseUsageMetadata(prompt_token_count=120, candidates_token_count=7)


def content_of(role, text):
    return types.Content(role=role, parts=[types.Part(text=text)])


def message(role, text):
    return Event(
        author="user" if role == "user" else "clerk",
        content=content_of("user" if role == "user" else "model", text),
    )


def text_of(content):
    return "".join(part.text or "" for part in content.parts)


def is_user(content):
    return (
        content.role == "user" and text_of(content) != "" and not text_of(content).startswith("For context:")
    )


def as_chat(contents):
    """Gemini pairs a result that has no id with its call by their order."""
    chat, unanswered = [], []
    for place, content in enumerate(contents):
        results = [part.function_response for part in content.parts if part.function_response]
        for result in results:
            call_id = result.id or (unanswered.pop(0) if unanswered else "none")
            chat.append(chat_result(call_id, json.dumps(result.response)))
        if content.role == "model":
            made = [part.function_call for part in content.parts if part.function_call]
            calls = [
                {"id": it.id or f"c{place}_{at}", "name": it.name, "input": it.args}
                for at, it in enumerate(made)
            ]
            unanswered = [call["id"] for call in calls]
            chat.append(chat_reply(text_of(content), calls))
        elif not results:
            chat.append({"role": "user", "content": text_of(content)})
    return chat


class StagedModel(BaseLlm):
    stage: Any
    agent: str

    async def generate_content_async(self, llm_request, stream=False):
        def read():
            config = llm_request.config.model_dump(mode="json", exclude_none=True)
            return {
                "tools": [it for tool in config.pop("tools", []) for it in tool["function_declarations"]],
                "messages": [it.model_dump(mode="json", exclude_none=True) for it in llm_request.contents],
                "settings": {"model": self.model, **config},
                "chat": [{"role": "system", "content": "."}, *as_chat(llm_request.contents)],
            }

        step = self.stage.answer(self.agent, read)
        for piece in pieces(step["text"]) if stream else ():
            yield LlmResponse(content=content_of("model", piece), partial=True)
        parts = [types.Part(text=step["text"])] if step["text"] else []
        for it in step["calls"]:
            given = {"request": it["input"]["input"]} if it["name"].startswith("ask_") else dict(it["input"])
            call_id = None if self.stage.app.get("seed", 0) % 2 else it["id"]
            parts.append(
                types.Part(function_call=types.FunctionCall(id=call_id, name=it["name"], args=given))
            )
        yield LlmResponse(content=types.Content(role="model", parts=parts), usage_metadata=USAGE)


class StagedTool(BaseTool):
    def __init__(self, name, field, run):
        super().__init__(name=name, description=name)
        self.field, self.run = field, run

    def _get_declaration(self):
        return types.FunctionDeclaration(name=self.name, parameters_json_schema=parameters_of(self.field))

    async def check_require_confirmation(self, args, tool_context):
        return self.name == "deploy"

    async def run_async(self, *, args, tool_context):
        return self.run(args, tool_context)


def mask(contents):
    return [types.Content.model_validate_json(masked(it.model_dump_json())) for it in contents]


def without_tools(contents):
    def is_traffic(part):
        return part.function_call or part.function_response or "tool" in (part.text or "").partition("\n")[0]

    kept = [
        types.Content(role=it.role, parts=[part for part in it.parts if not is_traffic(part)])
        for it in contents
    ]
    return [
        it for it in kept if it.parts and not (len(it.parts) == 1 and text_of(it).startswith("For context:"))
    ]


def start(app, stage, host):
    def since_asked(contents, shape):
        latest = last_turns(contents, 1, is_user)
        return [*shape(contents[: -len(latest)]), *latest]

    filters = {
        "tools": without_tools,
        "last": lambda contents: [last_said(contents, is_user)],
        "mask": mask,
        "nest": lambda contents: [content_of("user", nested(as_chat(contents)))],
        "summary": lambda contents: [content_of("user", stage.summary()), last_said(contents, is_user)],
    }
    view = {
        "window": lambda contents: last_turns(contents, app["keep"], is_user),
        "mask": mask,
        "prune": lambda contents: since_asked(contents, without_tools),
        "compact": lambda contents: since_asked(
            contents, lambda old: old and [content_of("user", "So far: summary0x.")]
        ),
    }.get(app.get("view"), list)
    # By agent: how many contents it was handed in this turn, and what its filter made of them.
    handed = {}

    def transfer_to(to):
        def run(given, context):
            stage.note_input(f"transfer_to_{to}", given)
            context.actions.transfer_to_agent = to
            handed[to] = None
            return "Transferred"

        return StagedTool(f"transfer_to_{to}", "reason", run)

    def ask(to):
        tool = AgentTool(build(to))
        tool.name = f"ask_{to}"
        return tool

    def build(name, **more):
        about = app["agents"][name]

        def shape(callback_context, llm_request):
            contents = llm_request.contents
            if name in handed:
                handed[name] = handed[name] or (
                    len(contents),
                    filters.get(about.get("filter"), list)(contents),
                )
                contents = [*handed[name][1], *contents[handed[name][0] :]]
            llm_request.contents = view(contents)

        own = [
            StagedTool(it, "key", lambda given, _, it=it: stage.execute(it, given)) for it in about["tools"]
        ]
        return LlmAgent(
            name=name,
            instruction=about["instructions"],
            model=StagedModel(model=stage.model_of(name), stage=stage, agent=name),
            tools=[*own, *map(transfer_to, about["handoffs"]), *map(ask, about["subagents"])],
            before_model_callback=shape,
            on_tool_error_callback=lambda tool, args, tool_context, error: {"error": str(error)},
            generate_content_config=types.GenerateContentConfig(temperature=0.2)
            if app.get("options")
            else None,
            **more,
        )

    async def run(first, history, content):
        # The agent that a turn starts with is the root, and the others do not keep the conversation.
        others = [build(name, disallow_transfer_to_parent=True) for name in app["agents"][first]["handoffs"]]
        root = build(first, sub_agents=others)
        sessions = InMemorySessionService()
        session = await sessions.create_session(app_name="app", user_id="kim", session_id="chat")
        for event in history:
            await sessions.append_event(session, event)
        runner = Runner(
            app_name="app", agent=host.adapter.agent(root) if host.adapter else root, session_service=sessions
        )
        config = RunConfig(streaming_mode=StreamingMode.SSE if app.get("stream") else StreamingMode.NONE)
        events = [
            it
            async for it in runner.run_async(
                user_id="kim", session_id="chat", new_message=content, run_config=config
            )
        ]
        return (await sessions.get_session(app_name="app", user_id="kim", session_id="chat")).events, events

    async def say(turn, history):
        handed.clear()
        content = content_of("user", turn["text"])
        if turn.get("image"):
            content.parts.append(types.Part.from_bytes(data=base64.b64decode(PIXEL), mime_type="image/png"))
        if app.get("trim"):
            history = last_turns([*history, Event(author="user", content=content)], app["keep"], is_said)[:-1]
        first = turn["steps"][0]["agent"]
        while True:
            history, events = await run(first, history, content)
            calls = [call for event in events for call in event.get_function_calls()]
            asked = next((call for call in calls if call.name == "adk_request_confirmation"), None)
            if not asked:
                return history, text_of(next(it.content for it in reversed(events) if it.content))
            call = stage.call_with("deploy", asked.args["originalFunctionCall"]["args"])
            if "edited" in call:
                # ADK has no way to edit a call, so the host edits the session that it saved.
                saved = [
                    it.model_dump_json().replace(call["input"]["key"], call["edited"]["key"])
                    for it in history
                ]
                history = [Event.model_validate_json(it) for it in saved]
            host.renew()
            first = events[-1].author
            answer = types.FunctionResponse(
                id=asked.id, name=asked.name, response={"confirmed": call["approval"] != "refused"}
            )
            content = types.Content(role="user", parts=[types.Part(function_response=answer)])

    return say


def is_said(event):
    return event.author == "user" and is_user(event.content)
