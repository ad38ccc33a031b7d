"""Lists the public surface of the installed Experience Engine, one fact on a line.

To pin a release, run this file with that release's interpreter:

    python tests/compat/surface.py > tests/compat/release-1.txt

It drives the product from outside, in a throw-away home, so one script serves every version. Its lessons come
from `remember` and `import`: what the rules learn is no part of the surface.
"""

import asyncio
import enum
import http.client
import inspect
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

import click
from mcp import Client as McpClient
from mcp import StdioServerParameters

import experience_engine
from experience_engine import memory
from experience_engine.cli import experience
from experience_engine.settings import Settings

STORES = Path(__file__).parents[1] / "fixtures" / "stores"
REQUIRES = " requires "
"""Marks the one kind of fact that may go but not come: a new demand on a caller breaks old callers."""

_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}
_INHERITED = ("LANG", "LC_ALL", "TMPDIR", "FASTEMBED_CACHE_PATH")
_LIMITS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def breaks(released, current):
    """The differences that would break a program written against the release."""
    released, current = set(released), set(current)
    lost = [f"lost: {fact}" for fact in released - current if REQUIRES not in fact]
    demands = (fact for fact in current - released if REQUIRES in fact)
    added = [f"new: {fact}" for fact in demands if f"{fact.partition(REQUIRES)[0]} exists" in released]
    return sorted(lost + added)


def json_facts(name, value):
    """The keys of a JSON value and their types. Null says nothing about a type."""
    yield f"{name} exists"
    if value is not None:
        yield f"{name} is {_JSON_TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from json_facts(f"{name}.{key}", inner)
    elif isinstance(value, list):
        for inner in value:
            yield from json_facts(f"{name}[]", inner)


def schema_facts(name, schema, root, is_input=True):
    """What a JSON Schema allows, whatever its definitions are called."""
    yield f"{name} exists"
    if "$ref" in schema:
        target = root
        for key in schema["$ref"].split("/")[1:]:
            target = target[key]
        schema = target | schema
    for option in schema.get("anyOf", ()):
        yield from schema_facts(name, option, root, is_input)
    if "type" in schema:
        yield f"{name} may be {schema['type']}"
    yield from (f"{name} may be {choice!r}" for choice in schema.get("enum", ()))
    if is_input:
        yield from (f"{name}{REQUIRES}{field}" for field in schema.get("required", ()))
        yield from (f"{name}{REQUIRES}{limit} {schema[limit]:.0f}" for limit in _LIMITS if limit in schema)
        if schema.get("default") is not None:
            yield f"{name} defaults to {schema['default']!r}"
    for field, inner in schema.get("properties", {}).items():
        yield from schema_facts(f"{name}.{field}", inner, root, is_input)
    if schema.get("items"):
        yield from schema_facts(f"{name}[]", schema["items"], root, is_input)


def command_facts(name, command):
    yield f"{name} exists"
    context = click.Context(command)
    arguments = [parameter for parameter in command.params if isinstance(parameter, click.Argument)]
    for parameter in command.params:
        labels = [*parameter.opts, *parameter.secondary_opts]
        if parameter in arguments:
            labels = [f"argument {arguments.index(parameter) + 1}"]
        for label in labels:
            yield from parameter_facts(f"{name} {label}", parameter)
        if parameter.required:
            yield f"{name}{REQUIRES}{labels[0]}"
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from command_facts(f"{name} {child}", command.get_command(context, child))


def parameter_facts(name, parameter):
    yield f"{name} {'is a flag' if getattr(parameter, 'is_flag', False) else 'takes a value'}"
    if parameter.multiple or parameter.nargs == -1:
        yield f"{name} may be repeated"
    if isinstance(parameter.default, str | int) and parameter.default is not False:
        yield f"{name} defaults to {parameter.default!r}"
    yield from (f"{name} may be {choice!r}" for choice in getattr(parameter.type, "choices", ()))


def setting_facts():
    schema = Settings.model_json_schema()
    yield from schema_facts("setting", schema, schema)
    yield f"setting variables start with {Settings.model_config['env_prefix']}"


def signature_facts(name, function):
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # built in, as an exception's constructor is
        return
    if inspect.iscoroutinefunction(function):
        yield f"{name} is async"
    elif not inspect.isclass(function):
        yield f"{name} is not async"
    for position, parameter in enumerate(each for each in parameters if each.name != "self"):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            yield f"{name} takes {parameter.kind.description} arguments"
            continue
        label = position if parameter.kind is parameter.POSITIONAL_ONLY else parameter.name
        place = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {position}"
        yield f"{name} takes {label} {place}"
        if parameter.default is parameter.empty:
            yield f"{name}{REQUIRES}{label}"
        elif isinstance(parameter.default, str | int | float | tuple | None):
            yield f"{name} defaults {label} to {parameter.default!r}"


def python_facts(name, value):
    yield f"{name} exists"
    if isinstance(value, str):
        yield f"{name} is {value!r}"
    elif isinstance(value, enum.EnumType):
        yield from (f"{name}.{member.name} is {member.value!r}" for member in value)
    elif callable(value):
        yield from signature_facts(name, value)
        if inspect.isclass(value):
            yield from class_facts(name, value)


def class_facts(name, cls):
    ours = [base for base in cls.__mro__ if base.__module__.startswith("experience_engine")]
    public = [*memory.__all__, "Exception", "ValueError"]
    yield from (f"{name} is a {base.__name__}" for base in cls.__mro__[1:] if base.__name__ in public)
    members = {member for base in ours for member in vars(base) if not member.startswith(("_", "model_"))}
    for member in members:
        yield f"{name}.{member} exists"
        if inspect.isroutine(method := getattr(cls, member)):
            yield from signature_facts(f"{name}.{member}", method)


def library_facts():
    for package in (experience_engine, memory):
        for name in package.__all__:
            yield from python_facts(f"{package.__name__}.{name}", getattr(package, name))
    # The memory library's names are also imported from its modules.
    for found in pkgutil.walk_packages(memory.__path__, f"{memory.__name__}."):
        module = import_module(found.name)
        for name in set(memory.__all__) & set(vars(module)):
            defined_here = getattr(getattr(module, name), "__module__", None) == found.name
            if defined_here or name in getattr(module, "__all__", ()):
                yield f"{found.name}.{name} exists"


class Installation:
    """The product in a throw-away home. Each use of it adds to `facts`."""

    def __init__(self, home):
        self.home = home
        self.project = home / "shop"
        self.project.mkdir()
        self.facts = set()
        self.env = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "HOME": str(home),
            "EXPERIENCE_HOME": str(home / "xp"),
            "EXP_SERVER_PORT": "0",
            "EXPERIENCE_RETENTION_DAYS": "100000",
            "HF_HUB_OFFLINE": "1",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }

    def execute(self, *arguments):
        command = [sys.executable, "-m", "experience_engine", *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.project, input="", capture_output=True, text=True
        )

    def run(self, label, *arguments):
        """Runs the label's words, with the arguments in place of those in capitals."""
        values = iter(arguments)
        done = self.execute(*(next(values) if word.isupper() else word for word in label.split()))
        self.facts.add(f"`experience {label}` exits with {done.returncode}")
        return done.stdout

    def json(self, label, *arguments):
        printed = json.loads(self.run(label, *arguments) or "null")
        self.facts.update(json_facts(f"`experience {label}` output", printed))
        return printed

    def request(self, method, path, body=None, case="", token=True):
        headers = {"Authorization": f"Bearer {self.token}"} if token else {}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = connection.getresponse()
        text = response.read().decode()
        connection.close()
        name = f"{method} {case or path.partition('?')[0]}"
        self.facts.add(f"{name} answers {response.status}")
        if response.headers.get_content_type() != "application/json":
            return text
        reply = json.loads(text)
        if not path.endswith("openapi.json"):
            self.facts.update(json_facts(f"{name} reply", reply))
        return reply


def use_setup(product):
    product.run("status")
    files = {
        "claude": ".claude/settings.json",
        "codex": ".codex/hooks.json",
        "gemini": ".gemini/settings.json",
    }
    for file in files.values():
        (product.home / file).parent.mkdir()
    product.run("setup --yes --agent claude --agent codex --agent gemini")
    for host, file in files.items():
        for event, groups in json.loads((product.home / file).read_text())["hooks"].items():
            for hook in (hook for group in groups for hook in group["hooks"]):
                line = hook["command"].replace(sys.executable, "PYTHON").replace(str(product.home), "~")
                product.facts.add(f"~/{file} runs on {host}'s {event}: {line}")
    product.port = product.json("status --json")["port"]
    product.token = product.run("token").strip()


def just_evolved(export, folder):
    """Copies an export with its evolutions dated now, so that none is due to expire its old mistakes."""
    entries = [json.loads(line) for line in export.read_text("utf-8").splitlines()]
    for entry in entries:
        if entry.get("kind") == "evolution":
            entry["record"]["at"] = time.time()
    copy = folder / export.name
    copy.write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    return copy


def use_exchange(product):
    """Returns the id of a principle."""
    product.json("import EXPORT --json", just_evolved(STORES / "release-1.jsonl", product.home))
    product.json("import PRINCIPLE --json", STORES / "release-1-principle.json")
    principle = product.json("list --tier 0 --status all --json")[0]["id"]
    product.json("share ID", principle)
    header, *entries = map(json.loads, product.run("export").splitlines())
    product.facts.update(json_facts("export header", header))
    product.facts.add(f"export format is {header['format']!r}, version {header['version']}")
    documented = ("lesson", "mistake", "case", "skill", "history", "ledger", "tally", "move", "evolution")
    for entry in entries:
        if entry["kind"] in (*documented, "seen", "cursor"):
            product.facts.update(json_facts(f"export {entry['kind']}", entry))
    return principle


def use_triggers(product):
    options = {
        "--command LINE --without TEXT": ("git push origin", "--dry-run"),
        "--code TEXT --without TEXT --files GLOB": ("requests.get", "timeout", "*.py"),
        "--path PATH": ("dist",),
        "--trigger JSON": ('{"kind": "tool", "tool": "WebFetch", "having": ["url"]}',),
    }
    for number, (option, values) in enumerate(options.items()):
        lesson = product.json(f"remember TEXT {option} --json", f"Ask before step {number}.", *values)
        for field, value in product.json("show ID --json", lesson["id"])["trigger"].items():
            product.facts.add(f"`experience remember {option}` sets the trigger's {field} to {value!r}")


def use_commands(product, principle):
    """Returns the id of a rule about `npm install`."""
    rule = product.json("remember TEXT --command LINE --json", "Use pnpm here.", "npm install")["id"]
    for label in ("edit ID --advice Prefer-pnpm. --json", "feedback ID right --json", "pin ID --json"):
        product.json(label, rule)
    product.run("forget ID", rule)
    product.run("restore ID", rule)
    product.json("check LINE --json", "npm install zod")
    product.json("show ID --json", principle)
    product.json("graph ID --json", principle)
    skill = next(skill for skill in product.json("skills list --json") if skill["standing"] == "validated")
    product.json("skills show ID --json", skill["id"])
    product.json("skills export --project NAME --to FOLDER --json", skill["project"], product.home / "skills")
    transcript = STORES.parent / "hosts/claude/scenario"
    product.json("learn PATH --json", transcript)
    for label in (
        "list --status all --json",
        "search AddSingleton --json",
        "timeline AddSingleton --json",
        "stats --since all --json",
        "evolve --log --json",
        "dashboard --no-open --json",
        "doctor --json",
    ):
        product.json(label)
    for label in (
        "pause",
        "resume",
        "--version",
        "show ffffffff",
        "list --no-such-option",
        "no-such-command",
    ):
        product.run(label)
    # The values inside these depend on what the rules learn, so only their outer keys are pinned.
    for label, arguments in (("replay PATH --json", [transcript]), ("evolve --dry-run --json", [])):
        printed = json.loads(product.run(label, *arguments))
        product.facts.add(f"`experience {label}` output is {_JSON_TYPES[type(printed)]}")
        if isinstance(printed, dict):
            product.facts.update(f"`experience {label}` output.{key} exists" for key in printed)
    return rule


def use_rest(product, principle, rule):
    call = {"toolName": "Bash", "toolInput": {"command": "npm install zod"}, "cwd": str(product.project)}
    for prefix in ("", "/v1"):
        for path in ("/health", "/api/user", "/openapi.json"):
            product.request("GET", prefix + path)
        product.request("POST", f"{prefix}/api/intercept", call)
    for path in ("/api/stats?all=true", f"/api/graph?id={principle}", "/api/timeline?topic=AddSingleton"):
        product.request("GET", path)
    shared = product.request("POST", "/api/principles/share", {"principleId": principle})["shared"]
    for path, body in {
        "/api/principles/import": shared,
        "/api/posttool": call | {"toolOutput": {"exit_code": 0}},
        "/api/feedback": {"pointId": rule, "collection": "any", "verdict": "FOLLOWED"},
        "/api/extract": {"transcript": "short"},
        "/api/search": {"query": "pnpm"},
        "/api/evolve": {},
    }.items():
        product.request("POST", path, body)
    product.request("GET", "/api/user", case="without a token", token=False)
    product.request("GET", "/api/nothing", case="an unknown path")
    product.request("GET", "/api/graph?id=ffffffff", case="/api/graph with an unknown id")
    product.request("POST", "/api/intercept", {}, case="without a required field")
    for line in product.request("GET", "/metrics").splitlines():
        if line.startswith("# TYPE "):
            product.facts.add(f"metric {line.removeprefix('# TYPE ')}")
    product.facts.update(openapi_facts(product.request("GET", "/openapi.json")))


def openapi_facts(document):
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            name = f"OpenAPI {method.upper()} {path}"
            yield from (f"{name} exists", f"{name} is called {operation['operationId']}")
            for parameter in operation.get("parameters", ()):
                yield from schema_facts(f"{name} ?{parameter['name']}", parameter["schema"], document)
                if parameter.get("required"):
                    yield f"{name}{REQUIRES}?{parameter['name']}"
            if body := operation.get("requestBody"):
                yield from schema_facts(
                    f"{name} body", body["content"]["application/json"]["schema"], document
                )
            for status, response in operation["responses"].items():
                yield f"{name} may answer {status}"
                if status == "200" and (content := response["content"].get("application/json")):
                    yield from schema_facts(f"{name} reply", content["schema"], document, is_input=False)


def use_agent_memory(product):
    def post(path, **body):
        return product.request("POST", f"/api/v1/memories/{path}", body)

    turns = [{"role": "user", "content": "Refund the broken mug of order 12"}]
    for tool in ("find_order", "check_policy", "refund"):
        call = {"id": tool, "function": {"name": tool, "arguments": '{"order": 12}'}}
        turns.append({"role": "assistant", "tool_calls": [call]})
        turns.append({"role": "tool", "tool_call_id": tool, "content": "ok"})
    turns.append({"role": "assistant", "content": "The mug is refunded, and the order is closed."})
    messages = [turn | {"timestamp": int(time.time() * 1000) + number} for number, turn in enumerate(turns)]
    task = post("agent", user_id="desk", session_id="one", messages=messages)["data"]["task_id"]
    product.request("GET", f"/api/v1/tasks/{task}", case="/api/v1/tasks/ID")
    post("agent/flush", user_id="desk", session_id="one")
    skills = json.loads(product.execute("skills", "list", "--json").stdout)
    skill = next(skill for skill in skills if skill["standing"] == "validated")
    for namespace, query in (("desk", "refund a mug"), (skill["project"], skill["name"])):
        filters = {"user_id": namespace}
        post("search", query=query, filters=filters, memory_types=["agent_memory"], method="keyword")
        post("get", memory_type="agent_case", filters=filters)
        post("get", memory_type="agent_skill", filters=filters)
    product.request("POST", "/api/v1/memories/get", {}, case="agent memory without a required field")
    post("delete", user_id="desk")


async def use_mcp(product):
    arguments = ["-m", "experience_engine", "mcp"]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env=product.env, cwd=product.project
    )
    async with McpClient(server) as session:
        for tool in (await session.list_tools()).tools:
            product.facts.update(schema_facts(f"MCP tool {tool.name}", tool.input_schema, tool.input_schema))


def behaviour_facts(home):
    product = Installation(home)
    try:
        use_setup(product)
        principle = use_exchange(product)
        use_triggers(product)
        rule = use_commands(product, principle)
        use_agent_memory(product)
        use_rest(product, principle, rule)
        asyncio.run(use_mcp(product))
        product.run("uninstall")
    finally:
        product.run("stop")
    return {fact.replace(str(home), "~") for fact in product.facts}


def surface():
    # A short path, because the socket moves elsewhere when the home's is too long for one.
    with tempfile.TemporaryDirectory(dir="/tmp") as home:
        facts = behaviour_facts(Path(home).resolve())
    facts.update(command_facts("experience", experience), setting_facts(), library_facts())
    return sorted(facts)


if __name__ == "__main__":
    print("\n".join(surface()))
