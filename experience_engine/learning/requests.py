"""Finds the earlier messages in which a person asked for the same thing."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

from experience_engine.core.episodes import Episode, EpisodeKind, Episodes
from experience_engine.core.quoting import sentences
from experience_engine.core.words import STOP_WORDS, stem, stems

_LONGEST_MESSAGE = 300
_WORD = re.compile(r"[^\W\d]\w+")
_NOT_WORDS = re.compile(r"`[^`]*`|\"[^\"]*\"|\S*[/@]\S*")
_CLAUSE_END = re.compile(r"[,;:]| - | (?:and|then|so|if|because|but) ")
_ASKING = re.compile(
    r"\b(?:(?:can|could|would|should) (?:you|we)|let'?s|please|we (?:should|need to)|make sure(?: to)?|"
    r"you (?:forgot|need) to) (?:(?:also|just|please|now|first|quickly|maybe) )*"
)
_ORDERS = stems(
    "add address bump clean commit create delete document draft format merge open push rebase regenerate "
    "remove reply respond run squash update use write"
)
"""The verbs that make a request with nothing in front of them."""
_WORK = stems(
    "branch changelog changeset comments coverage description docs docstrings draft duplicates "
    "issue lint migration pr readme snapshot tests ticket types unused"
)
"""What goes with finishing any task, as opposed to what one task is about."""
_VAGUE = stems(
    "again change check continue explain file fix give go help know look new see show take tell thing think "
    "code implement plan make start work two first"
)
_REACH = 4
"""How many words after its verb the object of a request may come."""

Phrase = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Request:
    episode: Episode
    sentence: str


class Requests:
    """An index of what people's short messages ask for, built from the episodes on first use."""

    def __init__(self, episodes: Episodes) -> None:
        self._episodes = episodes
        self._projects: dict[str, dict[Phrase, dict[str, str]]] = {}

    def add(self, episode: Episode) -> None:
        if episode.kind is EpisodeKind.MESSAGE and episode.project in self._projects:
            self._enter(episode)

    def forget(self) -> None:
        """Drops the index, which quotes messages that may have been erased."""
        self._projects.clear()

    def sharing_a_phrase(self, episode: Episode) -> list[list[Request]]:
        """For each thing that the message asks for, the first such request of each session."""
        index = self._index(episode.project)
        return [self._first_in_each_session(index.get(phrase, {})) for phrase in _phrases(episode)]

    def earlier(self, episode: Episode) -> list[Episode]:
        """The project's messages from before this one."""
        found = self._episodes.of_project(episode.project)
        return [other for other in found if other.kind is EpisodeKind.MESSAGE and other.at < episode.at]

    def _index(self, project: str) -> dict[Phrase, dict[str, str]]:
        if project not in self._projects:
            self._projects[project] = defaultdict(dict)
            for episode in self._episodes.of_project(project):
                self.add(episode)
        return self._projects[project]

    def _enter(self, episode: Episode) -> None:
        for phrase, sentence in _phrases(episode).items():
            self._projects[episode.project][phrase][episode.id] = sentence

    def _first_in_each_session(self, found: dict[str, str]) -> list[Request]:
        requests: dict[str, Request] = {}
        for id, sentence in found.items():
            if episode := self._episodes.get(id):
                requests.setdefault(episode.session, Request(episode, sentence))
        return list(requests.values())


def _phrases(episode: Episode) -> dict[Phrase, str]:
    """What the message asks for, in the forms by which another request for it is known, with its sentence."""
    return _phrases_in(episode.focus.person_words)


@lru_cache(maxsize=1)  # a message is entered, and straight afterwards looked up
def _phrases_in(text: str) -> dict[Phrase, str]:
    found: dict[Phrase, str] = {}
    for sentence in sentences(text) if len(text) <= _LONGEST_MESSAGE else ():
        for clause in _CLAUSE_END.split(_plain(sentence)):
            for phrase in _asked_in(clause):
                found.setdefault(phrase, sentence)
    return found


def _plain(sentence: str) -> str:
    """In lower case, without quotations and links, and with one spelling for the commonest things."""
    text = _NOT_WORDS.sub("", sentence.lower().replace("’", "'"))
    return text.replace("pull request", "pr").replace("documentation", "docs")


def _asked_in(clause: str) -> list[Phrase]:
    """A request is known by all its words, or by a piece of routine work and the word that goes with it."""
    asking = _ASKING.search(clause)
    typed = _WORD.findall(clause[asking.end() :] if asking else clause)
    words = [stem(word) for word in typed if word not in STOP_WORDS or word == "use"]
    if not words or not (asking or words[0] in _ORDERS):
        return []
    telling = [word for word in words if word not in _VAGUE]
    phrases: list[Phrase] = [tuple(sorted(set(telling)))] if len(set(telling)) > 2 else []
    return phrases + _work_phrases([word for word in words[: 1 + _REACH] if word not in _VAGUE])


def _work_phrases(words: list[str]) -> list[Phrase]:
    """Pairs each piece of routine work with the verb of the request, and with the word before it."""
    phrases: list[Phrase] = []
    for position, word in enumerate(words):
        if word in _WORK:
            partners = ({words[0]} & _ORDERS) | set(words[1:position][-1:])
            phrases += [tuple(sorted((word, partner))) for partner in sorted(partners - {word})]
    return phrases
