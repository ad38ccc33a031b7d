import json

from playwright.sync_api import expect


def press(page, name, message=None, within=None):
    (within or page).get_by_role("button", name=name, exact=True).click()
    if message:
        expect(page.locator("#toast")).to_contain_text(message)


def test_a_lesson_is_pinned_judged_archived_forgotten_and_restored(sign_in, page, xp):
    visit = sign_in()
    id = xp.json("remember", "Use pnpm.", "--command", "npm install")["id"]
    visit(f"/lessons/{id}")
    for button, message, status, pinned in (
        ("Pin", "Pinned.", "active", True),
        ("Unpin", "Unpinned.", "active", False),
        ("Wrong", "as wrong", "silent", False),
        ("Right", "as right", "active", False),
        ("Archive", "Archived.", "archived", False),
        ("Restore", "Restored.", "active", False),
        ("Forget", "Forgotten.", "forgotten", False),
        ("Restore", "Restored.", "active", False),
    ):
        press(page, button, message)
        lesson = xp.call("show", id=id)
        assert (lesson["status"], lesson["pinned"]) == (status, pinned)


def test_a_rule_is_added_and_edited_and_a_bad_edit_loses_nothing(sign_in, page, xp):
    sign_in()("/lessons")
    press(page, "Add a rule")
    page.get_by_label("What agents are told").fill("Deploy from CI.")
    page.get_by_label("Before this command").fill("make deploy")
    press(page, "Add", "The rule is added.")
    assert "Deploy from CI." in xp.before("make deploy")

    press(page, "Edit")
    page.get_by_label("What agents are told").fill("Ship through the pipeline.")
    page.get_by_text("Edit the trigger as JSON").click()
    page.get_by_label("Trigger as JSON").fill('{"kind": "command"}')
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("program: Field required")
    page.get_by_label("Trigger as JSON").fill('{"kind": "command", "program": "git", "flags": ["-f"]}')
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("no field 'flags'")
    page.get_by_label("Trigger as JSON").fill('{"kind": "command", "program": "kubectl"}')
    press(page, "Save", "Saved.")
    assert "Ship through the pipeline." in xp.before("kubectl apply -f .")
    assert not xp.before("make deploy")

    press(page, "Wrong", "as wrong")
    press(page, "Edit")
    page.get_by_label("What agents are told").fill("Other words, the same trigger.")
    press(page, "Save", "Saved.")
    expect(page.locator(".subject .tag")).to_have_text("Silent")


def test_a_principle_is_shared_without_its_project_or_evidence(lived_in, sign_in, page):
    sign_in()("/lessons?tier=0")
    page.locator(".row a").click()
    press(page, "Share")
    press(page, "Copy")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert "AddScoped" in json.loads(copied)["principle"]
    assert "shop" not in copied.lower()


def test_an_evolution_is_previewed_run_and_undone(lived_in, sign_in, page, xp):
    def tier():
        return next(it["tier"] for it in xp.call("list")["lessons"] if "generated" in it["advice"])

    sign_in()("/evolution")
    press(page, "Preview")
    expect(page.locator("#preview")).to_contain_text("src/generated/api.ts")
    assert tier() == 2
    press(page, "Evolve now", "Evolved")
    assert tier() == 1
    press(page, "Undo", "Undone.", within=page.locator(".move", has_text="src/generated/api.ts"))
    assert tier() == 2
    expect(page.locator(".move.undone")).to_contain_text("src/generated/api.ts")


def test_trying_a_call_shows_the_advice_and_records_nothing(lived_in, sign_in, page, xp):
    sign_in()("/try")
    before, told = xp.call("stats", since="all"), page.locator("#told")
    press(page, "Check")
    expect(page.get_by_role("alert")).to_have_text("Type a command first.")

    page.get_by_label("Project").select_option(label="storefront")
    command = page.get_by_role("textbox", name="Command")
    command.fill("cd web && npm install left-pad")
    command.press("Enter")
    expect(told).to_contain_text("would stop the call once")
    command.fill("pnpm add left-pad")
    command.press("Enter")
    expect(told).to_contain_text("would be told nothing")

    page.get_by_label("Project").select_option(label="shop")
    page.get_by_text("An edit").click()
    page.get_by_label("File").fill("src/Jobs/Startup.cs")
    page.get_by_label("What the edit adds").fill("services.AddSingleton<Clock>();")
    press(page, "Check")
    expect(told).to_contain_text("this kind of case has not been seen to go wrong")
    assert xp.call("stats", since="all") == before
