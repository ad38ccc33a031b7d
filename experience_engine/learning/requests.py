"""Finds the earlier messages in which a person asked for the same thing."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise

from experience_engine.core.episodes import Episode, EpisodeKind, Episodes
from experience_engine.core.quoting import sentences
from experience_engine.core.words import STOP_WORDS, stem, stems

_LONGEST_REQUEST = 240
_WORD = re.compile(r"[^\W\d]\w+")
_LINK = re.compile(r"\S*[/@]\S*")
_CONVERSATION = stems(
    "actually already back bit change check continue current done else everything file fine first fix give "
    "go going good great help hmm issue keep know last left look looks make many maybe mean much new next "
    "ok okay pls problem quick really right say see seem show something start still sure take tell thank "
    "thanks thing think time two understand way well work wrong yeah yep yes ll ve re code implement plan"
)
"""Words with which any task is discussed, so that sharing them says nothing."""

Phrase = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Request:
    episode: Episode
    sentence: str


class Requests:
    """An index of the pairs of words in people's short messages, built from the episodes on first use."""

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
        """For each pair of words in the message, the first request of each session that has it."""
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
    """Each pair of telling words that stand together, in either order, with its sentence."""
    text = episode.focus.person_words
    found: dict[Phrase, str] = {}
    for sentence in sentences(text) if len(text) <= _LONGEST_REQUEST else ():
        words = [word for word in _WORD.findall(_LINK.sub("", sentence).lower()) if word not in STOP_WORDS]
        telling = [word for word in map(stem, words) if word not in _CONVERSATION]
        for one, other in pairwise(telling):
            if one != other:
                found.setdefault((min(one, other), max(one, other)), sentence)
    return found
