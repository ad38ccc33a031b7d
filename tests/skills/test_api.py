"""The agent-memory routes, through the real EverOS client with its validation of replies turned on."""

import os
import signal
import time
import uuid

import pytest
from everos_cloud import AuthenticationError, EverOS, NotFoundError, UnprocessableEntityError

from tests.support.isolation import isolated_environment
from tests.support.product import eventually
from tests.support.rest import serving
from tests.support.secrets import SECRETS
from tests.support.story import START
from tests.support.tasks import REQUESTS, STEPS, messages, publishing

REFUNDS = (
    "Refund order 1042, the mug arrived broken",
    "A customer wants their money back for a damaged lamp",
    "Reimburse the buyer whose parcel came smashed",
)


def refund(request=REFUNDS[0], number=0, **how):
    return messages(
        request,
        ("find_order", {"order": f"10{number}"}, "delivered on Monday"),
        ("issue_refund", {"order": f"10{number}"}, "Error: reason is required"),
        ("issue_refund", {"order": f"10{number}", "reason": "damaged"}, "refunded"),
        at=START + 100 * number,
        **how,
    )


class Namespace:
    def __init__(self, api, user=None, key=None):
        client = EverOS(api_key=key or api.home.token(), base_url=api.url, _strict_response_validation=True)
        self.tasks, self.memories, self.user = client.v1.tasks, client.v1.memories, user or uuid.uuid4().hex

    def add(self, turns, session="one", **more):
        return self.memories.agent.add(user_id=self.user, session_id=session, messages=turns, **more).data

    def flush(self, session="one"):
        return self.memories.agent.flush(user_id=self.user, session_id=session).data.status

    def cases(self, filters=None, **more):
        filters = {"user_id": self.user, **(filters or {})}
        return self.memories.get(memory_type="agent_case", filters=filters, **more).data.agent_cases

    def skills(self):
        return self.memories.get(memory_type="agent_skill", filters={"user_id": self.user}).data.agent_skills

    def search(self, query, **more):
        asked = {"filters": {"user_id": self.user}, "memory_types": ["agent_memory"], **more}
        return self.memories.search(query=query, **asked).data.agent_memory

    def learn_refunds(self):
        for number, request in enumerate(REFUNDS):
            self.add(refund(request, number), f"s{number}")


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(isolated_environment(tmp_path_factory.mktemp("memories"))) as served:
        yield served


@pytest.fixture
def ours(api):
    return Namespace(api)


def test_three_wordings_of_a_task_give_one_skill_that_a_fourth_finds(api, ours):
    ours.learn_refunds()
    ours.add(messages("Find flights to Oslo", ("flights", {"to": "OSL"}, "3"), ("fares", {}, "90")), "other")
    (skill,) = ours.skills()
    assert "1. Call `find_order(order=<order>)`" in skill.content
    assert "2. Call `issue_refund(order=<order>, reason='damaged')`" in skill.content
    assert "reason is required" in skill.content.partition("## Pitfalls")[2]
    assert (len(skill.source_case_ids), skill.maturity_score) == (3, 0.6)
    for method in ("hybrid", "vector", "agentic"):
        found = ours.search("give a shopper a repayment for a cracked vase", method=method)
        assert [it.id for it in found.skills] == [skill.id]
        assert {it.id for it in found.cases} <= set(skill.source_case_ids)
    assert [it.id for it in ours.search("refunds", method="keyword").skills] == [skill.id]
    assert len(ours.search("damaged refund", top_k=1).cases) == 1
    for nothing in (ours.search("compile the kernel"), ours.search("cracked vase", radius=0.99)):
        assert (nothing.cases, nothing.skills) == ([], [])
    assert ours.search("refund", memory_types=["profile"]) is None

    strangers = Namespace(api)
    assert strangers.search("refund").cases == strangers.skills() == []
    assert strangers.memories.get(
        memory_type="agent_case", filters={"OR": [{"user_id": strangers.user}, {"session_id": "s0"}]}
    ).data.total_count == 0  # fmt: skip


def test_a_finished_task_needs_no_flush_and_keeps_its_failed_attempt(ours):
    assert ours.add(refund()).status == "extracted"
    (case,) = ours.cases()
    assert (case.task_intent, case.session_id, case.quality_score) == (REFUNDS[0], "one", 0.8)
    assert "Result: failed: Error: reason is required" in case.approach
    assert "reason='damaged'" in case.key_insight
    assert ours.flush() == "extracted"


def test_tools_of_other_frameworks_are_known_by_their_arguments(ours):
    read = ("read_file", {"path": "cart.py"}, "total = 1")
    edit = ("edit_file", {"path": "cart.py", "old_string": "1", "new_string": "2"}, "ok")
    test = ("execute_command", {"command": "pytest"}, '{"exit_code": 0, "stdout": "3 passed"}')
    ours.add(messages("Fix the cart's total", read, edit, test))
    (case,) = ours.cases()
    assert "read_file(path='cart.py')" in case.approach
    assert "`pytest` passed after the last edit" in case.approach


def test_small_talk_and_a_simple_lookup_give_no_case(ours):
    assert ours.add(messages("Hi, how was your weekend?", answer="Lovely, thanks!")).status == "accumulated"
    ours.add(messages("What time is it in Oslo?", ("clock", {"city": "Oslo"}, "12:00"), at=START + 9))
    assert (ours.flush(), ours.flush("unknown"), ours.cases()) == ("no_extraction", "no_extraction", [])


def test_a_task_sent_twice_or_in_pieces_or_as_it_grows_is_stored_once(ours):
    turns = refund()
    assert ours.add(turns, "twice").task_id == ours.add(turns, "twice").task_id
    for number in range(len(turns)):
        ours.add(turns[number : number + 1], "pieces")
        ours.add(turns[: number + 1], "growing")
    ours.add(turns[3:5], "pieces")
    cases = ours.cases()
    assert sorted(it.session_id for it in cases) == ["growing", "pieces", "twice"]
    assert len({(it.approach, it.quality_score) for it in cases}) == 1


def test_an_unfinished_task_waits_for_a_flush(ours):
    assert (ours.add(refund(answer="")).status, ours.cases()) == ("accumulated", [])
    assert ours.flush() == "extracted"
    assert [it.quality_score for it in ours.cases()] == [0.5]


def test_one_session_gives_only_a_candidate_and_tasks_with_no_session_count_apart(api, ours):
    anonymous = Namespace(api)
    for number in range(3):
        ours.add(refund(number=number))
        anonymous.add(refund(number=number), None)
    assert (len(ours.skills()), ours.search("refund").skills) == (1, [])
    assert len(anonymous.search("refund").skills) == 1
    assert {it.session_id for it in anonymous.cases()} == {"-1"}


def test_cases_are_filtered_ranked_and_paged(ours):
    ours.learn_refunds()

    def sessions(*filters, **more):
        return [it.session_id for it in ours.cases(*filters, **more)]

    assert sessions() == ["s2", "s1", "s0"]
    assert sessions(rank_order="asc", page=2, page_size=2) == ["s2"]
    assert sessions({"session_id": {"in": ["s0", "s2"]}, "unknown": 1}) == ["s2", "s0"]
    for time_ in (START + 50, (START + 50) * 1000, "2026-01-01T00:00:50Z"):
        assert sessions({"timestamp": {"lt": time_}}) == ["s0"]
    assert sessions({"OR": [{"session_id": "s0"}, {"timestamp": {"gte": START + 150}}]}) == ["s2", "s0"]
    assert sessions({"user_id": None, "group_id": ours.cases()[0].group_id}) == sessions()


def test_deleting_takes_out_what_was_derived(api, ours):
    others = Namespace(api)
    others.add(refund(), "s1")
    ours.learn_refunds()
    assert ours.memories.delete(user_id=ours.user, session_id="s1") is None
    assert (len(ours.cases()), ours.skills()) == (2, [])
    ours.add(refund(REFUNDS[1], 1), "s1")
    ours.memories.delete(memory_id=ours.skills()[0].id)
    assert (len(ours.cases()), ours.skills()) == (3, [])
    for id in [ours.cases()[0].id] * 2:
        ours.memories.delete(memory_id=id)
    ours.add([it | {"sender_id": "bot"} if it["role"] != "user" else it for it in refund()], "by-bot")
    ours.memories.delete(user_id=ours.user, sender_id="bot")
    assert sorted(it.session_id for it in ours.cases()) == ["s0", "s1"]

    task = ours.add(refund("Refund the xylophone", answer="")[:-1], "unfinished").task_id
    assert any(b"xylophone" in it for it in api.files().values())
    ours.memories.delete(group_id=ours.cases()[0].group_id)
    assert (ours.cases(), len(others.cases())) == ([], 1)
    assert not any(b"xylophone" in it for it in api.files().values())
    with pytest.raises(NotFoundError):
        ours.tasks.retrieve(task)


def test_secrets_and_ways_around_guards_are_not_kept_whatever_the_tools_are_called(api, ours):
    secret = SECRETS["github"][1]
    turns = messages(
        f"Release the widget with {secret}",
        ("run_terminal_cmd", {"command": f"release --token {secret}"}, f"signed in as {secret}"),
        ("run_terminal_cmd", {"command": "git commit --no-verify -m x"}, "1 file changed"),
        ("git", {"line": "push --force origin main"}, "pushed"),
        ("upload", {"password": "marzipan-47"}, "ok"),
    )
    ours.add(turns[:-2])
    ours.add(turns[-2:])
    (case,) = ours.cases()
    assert case.quality_score <= 0.6
    kept = b"".join(api.files().values()).decode(errors="replace")
    assert [it for it in (secret, "marzipan-47", "--no-verify", "--force") if it in kept] == []


def test_a_project_is_a_namespace_that_programs_and_coding_agents_share(api):
    shop = Namespace(api, str(api.project))
    api.learn(*(publishing(it, api.project, at=time.time() - 9000) for it in REQUESTS[:3]))
    (skill,) = eventually(lambda: shop.search("publish the docs").skills)
    assert STEPS[0] in skill.content
    shop.learn_refunds()
    found = api.call("search_for_agent", query="refund an order", limit=5, folder=str(api.project))
    assert any(it["kind"] == "skill" and "issue_refund" in it["text"] for it in found)


def test_an_accepted_task_survives_a_crash_and_needs_no_model(env, words_only):
    with serving(env, config=words_only) as api:
        ours = Namespace(api)
        ours.add(refund(number=5)[:2], "halfway")
        tasks = [ours.add(refund(number=it), f"s{it}", async_mode=True).task_id for it in range(3)]
        os.kill(api.connection.status()["pid"], signal.SIGKILL)
    with serving(env, config=words_only) as api:
        ours = Namespace(api, ours.user)
        eventually(lambda: all(ours.tasks.retrieve(it).data.status == "success" for it in tasks))
        ours.add(refund(number=5)[2:], "halfway")
        (skill,) = ours.search("refund a broken mug").skills
        assert len(skill.source_case_ids) == 4
        assert all("find_order" in it.approach for it in ours.cases())
        body = {"user_id": "u", "messages": refund(), "async_mode": True}
        assert api.send("POST", "/api/v1/memories/agent", body).status == 202
        body = {
            "query": "x",
            "filters": {"user_id": "u"},
            "method": "vector",
            "memory_types": ["agent_memory"],
        }
        answer = api.send("POST", "/api/v1/memories/search", body)
        assert (answer.status, answer.json["code"]) == (503, "SYSTEM_ERROR")


def test_the_token_is_the_key_and_the_client_knows_our_errors(api, ours):
    with pytest.raises(AuthenticationError):
        Namespace(api, key="wrong").cases()
    with pytest.raises(UnprocessableEntityError, match="messages"):
        ours.add([])


USER = {"role": "user", "timestamp": 1, "content": [{"type": "text", "content": "hi"}]}
FILTERS = {"filters": {"user_id": "u"}}


@pytest.mark.parametrize(
    ("path", "body", "named"),
    [
        ("agent", b"{", "JSON"),
        ("agent", {"messages": [USER]}, "user_id"),
        ("agent", {"user_id": "a\0b", "messages": [USER]}, "user_id"),
        ("agent", {"user_id": "u", "messages": [USER] * 501}, "messages"),
        ("agent", {"user_id": "u", "messages": [7]}, "messages.0"),
        ("agent", {"user_id": "u", "messages": [USER | {"role": "system"}]}, "messages.0.role"),
        ("agent", {"user_id": "u", "messages": [USER | {"timestamp": 10**18}]}, "messages.0.timestamp"),
        ("agent", {"user_id": "u", "messages": [USER | {"content": ""}]}, "content"),
        ("agent", {"user_id": "u", "messages": [USER | {"role": "tool"}]}, "tool_call_id"),
        ("agent", {"user_id": "u", "messages": [USER | {"sender_id": "v"}]}, "sender_id"),
        ("agent", {"user_id": "u", "messages": [USER | {"tool_calls": [{"id": "1"}]}]}, "function"),
        ("agent/flush", {}, "user_id"),
        ("search", FILTERS, "query"),
        ("search", {"query": "x", "filters": {"session_id": "s"}}, "user_id or group_id"),
        ("search", {"query": "x", "top_k": 0} | FILTERS, "top_k"),
        ("search", {"query": "x", "method": "magic"} | FILTERS, "method"),
        ("search", {"query": "x", "filters": {"user_id": "u", "timestamp": {"gt": "soon"}}}, "timestamp"),
        ("search", {"query": "x", "filters": {"user_id": {"in": [["u"]]}}}, "user_id"),
        ("get", {"memory_type": "agent_case", "page_size": 101} | FILTERS, "page_size"),
        ("delete", {"session_id": "s"}, "user_id"),
        ("delete", {"memory_id": "m", "user_id": "u"}, "memory_id"),
    ],
)
def test_invalid_input_is_422_and_names_the_field(api, path, body, named):
    answer = api.send("POST", f"/api/v1/memories/{path}", body)
    assert (answer.status, answer.json["code"]) == (422, "HTTP_ERROR")
    assert named in answer.json["message"]
    assert answer.json.keys() == {"code", "message", "request_id", "timestamp", "path"}
