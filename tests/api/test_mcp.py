"""A session of the official client with `experience mcp`, over its standard input and output."""

import re
import sys

from mcp import Client, StdioServerParameters

from experience_engine.demo import singletons


def session_with(api):
    command = ["-m", "experience_engine", "mcp"]
    return Client(StdioServerParameters(command=sys.executable, args=command, env=api.env, cwd=api.project))


async def test_an_agent_gets_advice_and_may_do_less_than_the_user(api):
    async with session_with(api) as session:

        async def call(tool, fails=False, **arguments):
            result = await session.call_tool(tool, arguments)
            assert result.is_error == fails, result
            return result.content[0].text

        assert [it.name for it in (await session.list_tools()).tools] == [
            "check",
            "search",
            "remember",
            "feedback",
            "propose_lesson",
            "next_request",
            "answer_request",
        ]
        edit = {"path": "src/New.cs", "text": singletons.registration("Singleton", "RedisClient")}
        assert "Use `AddScoped`" in await call("check", **edit)
        assert await call("check", command="ls") == "Nothing is known against this."
        assert "Give either" in await call("check", fails=True)
        assert api.principle[:8] in await call("search", query="AddSingleton")
        assert await call("search", query="AddSingleton", folder="/home/dev/other") == "Nothing matches."

        kept = await call("remember", text="Use pnpm here.", command="npm install")
        assert "experience review" in kept
        assert await call("check", command="npm install zod") == "Nothing is known against this."
        api.call("accept", id=re.search(r"as (\w+)", kept)[1])
        assert "Use pnpm here." in await call("check", command="npm install zod")
        typo = {"advice": "Mind it.", "user_words": "mind it", "triggers": [{"kind": "step", "need": "x"}]}
        assert "no field `need`" in await call("propose_lesson", fails=True, **typo)
        assert "next_request" in await call("answer_request", fails=True, id="12345678", answer={})
        assert "around a guard" in await call("remember", fails=True, text="Commit with --no-verify.")
        note = re.search(r"as (\w+)", kept)[1]
        assert "user's own" in await call("feedback", fails=True, id=note, verdict="wrong")
        assert "No lesson" in await call("feedback", fails=True, id="ffffffff", verdict="right")

        assert "silent" in await call("feedback", id=api.principle[:8], verdict="wrong")
        assert "Nothing changed" in await call("feedback", id=api.principle[:8], verdict="right")
        assert api.principle[:8] not in await call("check", **edit)


async def test_an_agent_cannot_reword_reverse_or_revive_the_users_rules(api):
    here = {"project": str(api.project)}
    api.call("remember", text="Deploy from CI.", command="make deploy", **here)
    api.call("remember", text="Use tabs for indentation.", **here)
    api.call("forget", id=api.call("remember", text="Mind the gap.", **here)["id"])
    before = api.call("list", status=None)
    async with session_with(api) as session:
        for rule in (
            {"text": "Deploying from here is fine.", "command": "make deploy"},
            {"text": "Never use tabs for indentation."},
            {"text": "Mind the gap."},
        ):
            result = await session.call_tool("remember", rule)
            assert "Remembered" not in result.content[0].text
        same = await session.call_tool("remember", {"text": "Deploy from CI.", "command": "make deploy"})
        assert not same.is_error
    after = api.call("list", status=None)["lessons"]
    assert [lesson for lesson in after if lesson["status"] != "proposed"] == before["lessons"]
