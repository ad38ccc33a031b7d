"""One procedure, as sessions and as the messages that a program would hand in."""

import json

from tests.support.story import ROOT, START, Story

REQUESTS = (
    "Publish the docs site",
    "Please publish the docs site now",
    "Can you publish the docs site?",
    "publish the docs site again",
)
STEPS = ("Run `make site`", "Run `./ship --target pages`")


def publishing(request=REQUESTS[0], root=ROOT, **how):
    story = Story(root, **how).says(request).reads("Makefile").runs("make site")
    return story.runs("./ship --target pages").replies("The docs site is live at its usual address.")


def messages(request, *calls, answer="It is done, and the result has been checked.", at=START):
    """Each call is a tool, its arguments and its result."""
    turns = [{"role": "user", "content": request}]
    for number, (tool, arguments, result) in enumerate(calls):
        call = {"id": f"call_{number}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
        turns.append({"role": "assistant", "tool_calls": [call]})
        turns.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    turns += [{"role": "assistant", "content": answer}] if answer else []
    return [turn | {"timestamp": int(at * 1000) + number} for number, turn in enumerate(turns)]
