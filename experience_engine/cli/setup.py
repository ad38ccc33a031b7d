"""`experience setup`: connects the agents and waits until their history has been learned."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import click

from experience_engine.cli import edits
from experience_engine.cli.lessons import lesson_table
from experience_engine.cli.models import AGENT_AS_MODEL, choose_models, say_what_waits
from experience_engine.cli.terminal import count, heading, progress, say
from experience_engine.core.errors import ExperienceError
from experience_engine.environment.home import Home
from experience_engine.hosts import HOSTS
from experience_engine.hosts.base import FileEdit, Host
from experience_engine.hosts.registry import any_of
from experience_engine.install import reflect_skill
from experience_engine.install import service as login
from experience_engine.install.config_file import plan_settings
from experience_engine.install.extras import install_missing_extras
from experience_engine.install.profiles import record_profiles
from experience_engine.ipc.connection import Connection
from experience_engine.ipc.launcher import hook_command, own_command, places, write_launcher
from experience_engine.settings import load_settings

_BEST = 5


@dataclass(slots=True)
class _Options:
    """What is installed only on request."""

    mcp: bool
    service: bool


@click.command()
@click.option("--yes", "-y", is_flag=True, help="Ask nothing, and take the defaults.")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    type=click.Choice(list(HOSTS), case_sensitive=False),
    help="Connect this agent; may be repeated.  [default: all that are found]",
)
@click.option("--mcp", is_flag=True, help="Also add the MCP server and the `reflect` skill.")
@click.option("--service", is_flag=True, help="Also start the daemon at login.")
@click.option("--local", is_flag=True, help="Use a running Ollama for the models.")
@click.pass_context
def setup(
    context: click.Context, yes: bool, agents: tuple[str, ...], mcp: bool, service: bool, local: bool
) -> None:
    """Connect your agents, learn from their history, and return when advice is live."""
    connection = Connection()
    home, settings = connection.home, load_settings(connection.home.config_file)
    install_missing_extras(settings, say)
    hosts = _chosen_hosts(agents)
    if not hosts or not (yes or sys.stdin.isatty()):
        _show_demo_instead(context, found_agents=bool(hosts))
        return

    connection.require_saved()  # new settings restart the daemon
    say(f"Connecting {', '.join(host.title for host in hosts)}.", "bold")
    problems: list[str] = []
    hooks = _for_each(hosts, lambda host: _plan_hooks(host, home), problems)
    options = _Options(mcp=mcp, service=service)
    if not yes and not _ask(hooks, options, home):
        say("Nothing was changed.")
        return
    models = choose_models(settings, home, ask=not yes, local=local)

    write_launcher(home)
    if connected := list(_for_each(hooks, lambda host: _connect(host, home, options), problems)):
        names = sorted({*settings.agents, *(host.name for host in connected)})
        has_new_profile = record_profiles(connected, home)
        chosen: dict[str, Any] = {"agents": names, **models}
        if options.mcp:
            chosen["mcp_agents"] = sorted({*settings.mcp_agents, *(host.name for host in connected)})
        has_new_settings = edits.make(plan_settings(home, chosen), home)
        if options.service:
            edits.make(login.plan_service(home, wanted=True), home)
            login.enable(home)
        if has_new_profile or has_new_settings:
            connection.stop()
        _learn(connection)
        _conclude(connection, connected)
    if problems:
        raise ExperienceError("\n".join(problems))


def _chosen_hosts(names: tuple[str, ...]) -> list[Host]:
    if names:
        return [host for host in HOSTS.values() if host.name in names]
    return [host for host in HOSTS.values() if host.is_installed(os.environ)]


def _show_demo_instead(context: click.Context, *, found_agents: bool) -> None:
    from experience_engine.cli.demo import demo

    why = "There is no terminal to ask in" if found_agents else "No agent was found"
    say(f"{why}, so here is a demo on an invented history.\n", "bold")
    context.invoke(demo)
    heading("No settings were changed.")
    if found_agents:
        say("To connect your agents, run `experience setup` in a terminal, or add --yes.")
    else:
        say(f"Install {any_of(list(HOSTS.values()))}, then run `experience setup`.")


def _for_each(
    hosts: Iterable[Host], work: Callable[[Host], list[FileEdit]], problems: list[str]
) -> dict[Host, list[FileEdit]]:
    """Does the work for each host that allows it, so that one's broken settings do not stop the others."""
    done = {}
    for host in hosts:
        try:
            done[host] = work(host)
        except ExperienceError as error:
            problems.append(f"{host.title} is not connected. {error}")
    return done


def _ask(hooks: dict[Host, list[FileEdit]], options: _Options, home: Home) -> bool:
    """Offers the options, notes the answers, and returns whether the person agrees to the changes."""
    planned = list(chain(*hooks.values()))
    servers = list(chain(*_for_each(hooks, lambda host: _plan_mcp(host, home), []).values()))
    options.mcp = options.mcp or _wants(servers, AGENT_AS_MODEL)
    if options.mcp:
        planned += servers
    services = login.plan_service(home, wanted=True)
    options.service = options.service or _wants(
        services, "Start at login too, rather than with the first hook?"
    )
    if options.service:
        planned += services
    return _agrees(planned, home)


def _plan_hooks(host: Host, home: Home) -> list[FileEdit]:
    return host.plan_install(os.environ, hook_command(home, host.name))


def _connect(host: Host, home: Home, options: _Options) -> list[FileEdit]:
    edits.make(made := _plan_hooks(host, home), home)
    if options.mcp:
        edits.make(_plan_mcp(host, home), home, told=made)
    return made


def _plan_mcp(host: Host, home: Home) -> list[FileEdit]:
    ours = {name: value for name, value in places(home).items() if name.startswith(("EXP", "XDG"))}
    return host.plan_mcp(os.environ, own_command("mcp"), ours) + reflect_skill.plan_install(host, os.environ)


def _wants(planned: list[FileEdit], question: str) -> bool:
    return bool(planned) and click.confirm(question, default=False)


def _agrees(planned: list[FileEdit], home: Home) -> bool:
    if not planned:
        return True
    say("These files will be changed. `experience uninstall` changes them back.")
    for path in dict.fromkeys(edit.path for edit in planned):
        say(f"  {path}")
    say(f"Backups go to {home.settings_backups}. Your history is read on this machine and stays here.")
    choices = click.Choice(["y", "n", "d"], case_sensitive=False)
    while (answer := click.prompt("Go ahead? (d shows the changes)", "y", type=choices)) == "d":
        for edit in planned:
            edits.show_diff(edit)
    return bool(answer == "y")


def _learn(connection: Connection) -> None:
    with progress("Learning from your history") as show:
        while True:
            status = connection.start()
            backlog = status["backlog"] if status["open"] else None
            if not backlog or backlog["done"] >= backlog["found"]:
                break
            if "daemon" in status["troubles"]:
                raise ExperienceError(status["troubles"]["daemon"])
            show(backlog["done"], backlog["found"])
            time.sleep(0.1)
    if "store" in status["troubles"]:
        raise ExperienceError(status["troubles"]["store"])


def _conclude(connection: Connection, hosts: list[Host]) -> None:
    found = connection.call("list", status="active", limit=_BEST)
    unread = [host for host in hosts if not host.transcript_folders(os.environ)]
    if found["total"]:
        heading(f"Advice is live, with {count(found['total'], 'lesson')} from your history. The best so far:")
        lesson_table(found["lessons"])
    elif unread == hosts:
        heading("Advice is live, with no lesson yet.")
    else:
        heading("Advice is live. Your history holds no lesson yet; they come as your agents work.")
    say_what_waits(connection)
    for host in unread:
        say(f"{host.title} teaches nothing. It hears your other agents' lessons and `experience remember`.")
    if steps := [step for host in hosts for step in host.steps_left(os.environ)]:
        heading("Left for you to do")
        for step in steps:
            say(f"- {step}", "yellow")
    say()
    say("Agents that are already running need a restart. Try `experience replay` and `experience dashboard`.")
