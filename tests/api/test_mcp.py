"""A session of the official client with `experience mcp`, over its standard input and output."""

import re
import sys

from mcp import Client, StdioServerParameters

from experience_engine.demo import singletons


async def test_an_agent_gets_advice_and_may_do_less_than_the_user(api):
    command = ["-m", "experience_engine", "mcp"]
    server = StdioServerParameters(command=sys.executable, args=command, env=api.env, cwd=api.project)
    async with Client(server) as session:

        async def call(tool, fails=False, **arguments):
            result = await session.call_tool(tool, arguments)
            assert result.is_error == fails, result
            return result.content[0].text

        assert [it.name for it in (await session.list_tools()).tools] == [
            "check",
            "search",
            "remember",
            "feedback",
        ]
        edit = {"path": "src/New.cs", "text": singletons.registration("Singleton", "RedisClient")}
        assert "Use `AddScoped`" in await call("check", **edit)
        assert await call("check", command="ls") == "Nothing is known against this."
        assert "Give either" in await call("check", fails=True)
        assert api.principle[:8] in await call("search", query="AddSingleton")
        assert await call("search", query="AddSingleton", folder="/home/dev/other") == "Nothing matches."

        kept = await call("remember", text="Use pnpm here.", command="npm install")
        assert "Use pnpm here." in await call("check", command="npm install zod")
        assert "around a guard" in await call("remember", fails=True, text="Commit with --no-verify.")
        note = re.search(r"as (\w+)", kept)[1]
        assert "user's own" in await call("feedback", fails=True, id=note, verdict="wrong")
        assert "No lesson" in await call("feedback", fails=True, id="ffffffff", verdict="right")

        assert "silent" in await call("feedback", id=api.principle[:8], verdict="wrong")
        assert "Nothing changed" in await call("feedback", id=api.principle[:8], verdict="right")
        assert await call("check", **edit) == "Nothing is known against this."
