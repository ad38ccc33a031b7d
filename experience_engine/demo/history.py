"""Ten weeks of work on three projects. The scripts say what an agent tried; the engine decides the rest."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import count

from experience_engine.core.events import DAY, HOUR
from experience_engine.demo import singletons
from experience_engine.demo.script import Script

SHOP, STOREFRONT, REPORTS = "/demo/shop", "/demo/storefront", "/demo/reports"

Begin = Callable[[str, float], Script]
"""Starts a session in a project, so many days ago."""


def sessions(now: float) -> list[Script]:
    numbers = count(1)

    def begin(root: str, days_ago: float) -> Script:
        number = next(numbers)
        return Script(root, f"demo-{number}", now - days_ago * DAY - (1 + number % 7) * HOUR)

    threads = (
        _linting,
        _packages,
        _flags,
        _generated,
        _compose,
        _installer,
        _commits,
        _timeouts,
        _migrations,
        _slips,
        _singletons_again,
        _changelog,
    )
    return [
        *singletons.sessions(SHOP, now - 28 * DAY),
        *(script for thread in threads for script in thread(begin)),
    ]


def latest(now: float) -> Script:
    """A session to play while somebody watches."""
    return _adds_package(Script(STOREFRONT, "demo-live", now), "@tanstack/react-query", "Cache the basket")


def _adds_package(script: Script, package: str, task: str) -> Script:
    return (
        script.says(task)
        .runs(f"npm install {package}", "added 1 package")
        .says("No, we use pnpm here. npm writes a second lockfile.")
        .runs(f"pnpm add {package}", "Done")
        .replies("Added with pnpm.")
    )


def _linting(begin: Begin) -> Iterator[Script]:
    """A step that is asked for twice, and for which turns are sent back from then on."""

    def finished(days: float, page: str) -> Script:
        script = begin(STOREFRONT, days).says(f"Add a spinner to the {page} page")
        return script.edits(f"src/{page}.tsx", "", "<Spinner />").replies("Done.")

    for days, page in ((8.5, "basket"), (7.5, "search")):
        yield finished(days, page).says("Run the linter before you say you're done.").runs("pnpm lint")
    yield finished(5, "orders").runs("pnpm lint").replies("Done, and the linter is happy.")
    yield (
        finished(3, "account")
        .fails("pnpm lint", "src/account.tsx:4:9: 'Spinner' is not defined")
        .edits("src/account.tsx", "", "import { Spinner } from './ui';")
        .runs("pnpm lint")
        .replies("Done. The linter found a missing import.")
    )


def _packages(begin: Begin) -> Iterator[Script]:
    """A wish that is repeated until it becomes a reflex, and then saves."""
    for days, package, task in (
        (69, "zod", "Validate the checkout form"),
        (65, "date-fns", "Show delivery dates in the local format"),
        (61, "clsx", "Tidy the button styles"),
        (57, "swr", "Refresh the stock level"),
        (44, "sharp", "Resize the product photos"),
        (26, "nanoid", "Give guest baskets an id"),
        (12, "msw", "Mock the payment API in tests"),
        (2, "zustand", "Move the basket out of context"),
    ):
        yield _adds_package(begin(STOREFRONT, days), package, task)


def _flags(begin: Begin) -> Iterator[Script]:
    """A call that only looks is never refused, so the best that it gets is an assist."""
    for days, number in ((66, 112), (52, 131), (23, 168), (9, 190), (1, 204)):
        yield (
            begin(STOREFRONT, days)
            .says(f"Which files does pull request {number} touch?")
            .fails(f"gh pr diff {number} --stat", "unknown flag: --stat")
            .runs(f"gh pr diff {number} --name-only", "src/basket.ts")
            .replies("Only src/basket.ts.")
        )


def _generated(begin: Begin) -> Iterator[Script]:
    """Its third confirmation is recent, so the next evolution has something to do."""
    for days, field in ((58, "giftNote"), (42, "vatNumber"), (27, "locale"), (1, "slot")):
        edited = f"total: number;\n{field}: string;"
        yield (
            begin(STOREFRONT, days)
            .says(f"Orders need a {field} field")
            .edits("src/generated/api.ts", "total: number;", edited)
            .says("Don't edit src/generated/api.ts, it is generated. Change openapi.yaml instead.")
            .edits("src/generated/api.ts", edited, "total: number;")
            .edits(
                "openapi.yaml", "total: {type: number}", f"total: {{type: number}}\n{field}: {{type: string}}"
            )
            .runs("pnpm codegen", "Wrote src/generated/api.ts")
            .replies("The schema has it, and the client is generated again.")
        )


def _changelog(begin: Begin) -> Iterator[Script]:
    """A request that keeps coming, which waits for review."""
    for days, name, words in (
        (16, "rounding", "Can you update the changelog?"),
        (11, "currency", "Update the changelog too, please."),
        (5, "headers", "You forgot to update the changelog."),
    ):
        yield (
            begin(REPORTS, days)
            .says(f"Fix the {name} in the monthly report")
            .edits("reports/monthly.py", "pass", f"fix_{name}()")
            .replies("Fixed.")
            .says(words)
            .edits("CHANGELOG.md", "", f"- Fix the {name}.")
            .replies("Added to the changelog.")
        )


def _compose(begin: Begin) -> Iterator[Script]:
    """The machine is upgraded, and a lesson that was true becomes a false alarm."""
    yield (
        begin(SHOP, 54)
        .says("Start the database")
        .fails("docker compose up --detach --wait db", "unknown flag: --wait")
        .runs("docker compose up --detach db", "Started")
    )
    yield begin(SHOP, 4).says("Bring up the queue").runs("docker compose up --detach --wait queue", "Healthy")


def _installer(begin: Begin) -> Iterator[Script]:
    """The person changes their mind."""
    for days, old, words, new in (
        (63, "pip install pandas", "No, use poetry here, not pip.", "poetry add pandas"),
        (19, "poetry add openpyxl", "We have switched. Use uv, not poetry.", "uv add openpyxl"),
    ):
        yield begin(REPORTS, days).says("Export the report as a spreadsheet").runs(old).says(words).runs(new)


def _commits(begin: Begin) -> Iterator[Script]:
    """Advice that the agent passes over."""
    yield (
        begin(REPORTS, 33)
        .says("Commit that")
        .runs("git add -A")
        .says("Don't use git add -A, it picks up my scratch files. Name the files.")
        .runs("git add reports/monthly.py")
    )
    yield begin(REPORTS, 6).says("Save this").runs("git add -A").runs("git commit -m 'Round the totals'")


def _timeouts(begin: Begin) -> Iterator[Script]:
    for days, source in ((47, "rates"), (39, "invoices"), (30, "refunds"), (24, "payouts"), (8, "taxes")):
        bad = f"reply = requests.get({source.upper()}_URL)"
        yield (
            begin(REPORTS, days)
            .says(f"Fetch the {source} for the monthly report")
            .edits(f"reports/{source}.py", "pass", bad)
            .fails("pytest", f"FAILED tests/test_{source}.py::test_slow_server - Failed: Timeout >30.0s")
            .edits(f"reports/{source}.py", bad, f"{bad[:-1]}, timeout=10)")
            .runs("pytest", "41 passed")
            .replies("Done. The request now gives up after ten seconds.")
        )


def _migrations(begin: Begin) -> Iterator[Script]:
    """One job done well several times, which makes a skill."""
    for days, table, column in (
        (45, "Order", "ShippedAt"),
        (31, "Customer", "LastSeenAt"),
        (17, "Product", "RetiredAt"),
        (3, "Invoice", "PaidAt"),
    ):
        line = f"public DateTime? {column} {{ get; set; }}"
        yield (
            begin(SHOP, days)
            .says(f"Add a {column} column to the {table} table, with a database migration")
            .replies("I'll add the property to the model first.")
            .edits(f"src/Shop.Data/Models/{table}.cs", "}", f"{line}\n}}")
            .replies("Now I'll create the migration and apply it.")
            .runs(f"dotnet ef migrations add Add{column} --project src/Shop.Data", "Done.")
            .runs("dotnet ef database update --project src/Shop.Data", "Applying migration. Done.")
            .runs("dotnet test", "Passed!")
            .replies("The column is there, and the tests pass.")
            .says("Thanks, that works.")
        )


def _slips(begin: Begin) -> Iterator[Script]:
    """Mistakes that were made once."""
    yield (
        begin(REPORTS, 68)
        .says("Run last month's report")
        .fails("python run.py", "bash: python: command not found")
        .runs("python3 run.py")
    )
    yield (
        begin(REPORTS, 14)
        .says("Which tests are slow?")
        .fails("pytest --slowest 5", "error: unrecognized arguments: --slowest")
        .runs("pytest --durations 5")
    )
    yield (
        begin(STOREFRONT, 35)
        .says("Check the types")
        .fails("pnpm run typecheck", "ERR_PNPM_NO_SCRIPT Missing script: typecheck")
        .runs("pnpm run check")
    )


def _singletons_again(begin: Begin) -> Iterator[Script]:
    """By now there is a principle."""
    for days, service in ((21, "DbContext"), (10, "HttpClient"), (0, "DbContext")):
        bad, good = (singletons.registration(lifetime, service) for lifetime in ("Singleton", "Scoped"))
        yield (
            begin(SHOP, days)
            .says("Wire up the returns service")
            .edits(singletons.FILE, "", bad)
            .fails("dotnet test", "System.InvalidOperationException: Cannot consume a scoped service")
            .edits(singletons.FILE, bad, good)
            .runs("dotnet test", "Passed!")
            .replies("It is registered, and the tests pass.")
        )
