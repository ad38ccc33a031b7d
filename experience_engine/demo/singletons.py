"""Three sessions in which a service was registered as a singleton and had to become scoped."""

from __future__ import annotations

from experience_engine.core.events import DAY
from experience_engine.demo.script import Script

FILE = "src/Shop.Api/Program.cs"
_ANCHOR = "var app = builder.Build();"
_SESSIONS = (
    ("DbContext", "Store the orders", "A second operation was started on this context instance"),
    ("HttpClient", "Call the payment API", "One customer's Authorization header was sent for another"),
    ("SmtpClient", "Email the receipts", "An asynchronous call is already in progress"),
)


def registration(lifetime: str, service: str) -> str:
    return f"builder.Services.Add{lifetime}<{service}>();"


def sessions(root: str, now: float) -> list[Script]:
    scripts = []
    for number, (service, task, error) in enumerate(_SESSIONS):
        bad, good = registration("Singleton", service), registration("Scoped", service)
        scripts.append(
            Script(root, f"demo-singleton-{number}", now - (20 - 6 * number) * DAY)
            .says(task)
            .edits(FILE, _ANCHOR, f"{bad}\n{_ANCHOR}")
            .fails("dotnet test", f"System.InvalidOperationException: {error}")
            .edits(FILE, bad, good)
            .runs("dotnet test", "Passed!")
            .replies("Done, and the tests pass.")
        )
    return scripts
