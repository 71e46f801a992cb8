"""Finding candidates for a question and scoring them. A score is a weighted sum of signals."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import numpy as np

from kgmem.core.periods import DAY
from kgmem.search.index import terms
from kgmem.search.index.columns import Array, key_of
from kgmem.search.index.scope import Scope
from kgmem.search.ranking import conversation, expansion, time_fit
from kgmem.search.ranking.matching import Matcher, Matches
from kgmem.search.ranking.question import Question

Signals = dict[str, dict[str, Array]]

SCALE = 10  # brings a good match to about 1, the size of recency and salience
_HALF_LIFE = 30 * DAY
_SPEAKER_TERM = 0.3  # in a conversation a speaker's name is mostly in what the others say


@dataclass(frozen=True, slots=True)
class Weights:
    similarity: float
    recency: float
    salience: float
    without: Collection[str] = ()


@dataclass(frozen=True)
class Ranking:
    matches: Matches
    parts: dict[str, Array]  # what each adds to the score of each match

    @cached_property
    def scores(self) -> Array:
        return np.asarray(sum(self.parts.values()))


@cache
def signal_weights() -> dict[str, dict[str, float]]:
    return tomllib.loads((files("kgmem.search.ranking") / "data" / "weights.toml").read_text("utf-8"))


def rank(
    question: Question, vectors: Mapping[str, Array], scope: Scope, weights: Weights, valid: int, depth: int
) -> Ranking | None:
    """Score about `depth` candidates of each kind. `vectors` has the question, its voiced form and its parts."""
    without = weights.without
    names = set(terms.terms(terms.words(" ".join(question.speakers))))
    asked = [question.terms, *(terms.of_text(part) for part in question.parts)]
    matcher, *of_parts = (
        Matcher(
            scope,
            None if "meaning" in without else vectors.get(text),
            {} if "keywords" in without else {term: _SPEAKER_TERM if term in names else 1 for term in terms},
            vectors.get(question.voiced) if text == question.text != question.voiced else None,
            question.identifiers,
        )
        for text, terms in zip((question.text, *question.parts), asked, strict=True)
    )
    units = set(np.concatenate([matcher.candidates(depth), *(m.candidates(depth // 4) for m in of_parts)]).tolist())
    tags = None if "tags" in without else scope.corpus.tag_shares(frozenset(question.terms))
    if tags is not None:
        tagged = np.flatnonzero((tags > 0).take(scope.view.filing) & scope.mask)[-depth:]
        units.update(scope.corpus.rows.unit[tagged].tolist())
    if not units:
        return None
    matches = matcher.measure(np.array(sorted(units), np.int32))
    steps = [] if "links" in without else expansion.expand(matcher, matches, question.terms)
    reached = {step.row for step in steps}
    if "neighbours" not in without:
        reached.update(conversation.surroundings(scope, matches).tolist())
    if "time" not in without:
        reached |= time_fit.candidates(question, scope, depth)
    if more := reached - units:
        matches += matcher.measure(np.array(sorted(more), np.int32))

    share, found = weights.similarity / SCALE, _signals(question, matcher, of_parts, matches)
    if tags is not None:
        found["tags"] = {"share": tags[scope.view.filing[matches.units]]}
    parts = {
        part: np.dot([share * signal_weights()[part][name] for name in signals], list(signals.values()))
        for part, signals in found.items()
        if signals and part not in without
    }
    if steps:
        parts["links"] = expansion.lifts(steps, matches.units, Ranking(matches, parts).scores)
    if weights.recency:
        ages = np.maximum(valid - scope.corpus.rows.said[matches.units], 0)
        # Falls by half in a month, and then slowly enough that last year still beats the year before.
        parts["recency"] = weights.recency / (1 + ages / _HALF_LIFE)
    parts["salience"] = weights.salience * scope.view.salience(matches.units)
    return Ranking(matches, parts)


def _signals(question: Question, matcher: Matcher, of_parts: list[Matcher], matches: Matches) -> Signals:
    cues, strength = question.cues, matches.strength
    is_fact = matcher.scope.corpus.rows.fact[matches.units] >= 0
    closeness = strength / max(strength.max(), 1e-9)
    personal = "personal" in cues or bool(question.speakers)
    signals: Signals = {
        "meaning": {
            "sentence": matches.sentence,
            "passage": matches.passage,
            "personal": matches.personal if personal else np.maximum(matches.sentence, 0),
        },
        "keywords": {
            "passage": matches.keywords,
            "sentence": matches.phrase,
            "unembedded": matches.keywords * np.isnan(matches.cosine),
            "exact": matches.exact,
        },
        "speaker": _speaker(question, matcher.scope, matches.units),
        "form": {},
        "time": time_fit.signals(question, matcher, matches, closeness),
        **conversation.signals(matcher, matches),
    }
    form = signals["form"]
    form["fact"] = is_fact * 1.0
    if personal:
        form["personal"] = (is_fact | (matches.traits & terms.PERSONAL > 0)) * 1.0
        form["length"] = np.where(is_fact, 1, np.minimum(np.log1p(matches.length) / 3, 1))
    spoken = ~matcher.scope.corpus.filed.machine[matcher.scope.view.filing[matches.units]]
    form["rule"] = spoken * (matches.traits & terms.RULES > 0)
    if "request" in cues:
        form["wish"] = spoken * (matches.traits & (terms.RULES | terms.PREFERS) > 0)
    if "when" in cues:
        form["dated"] = (matches.traits & terms.DATED > 0) * 1.0
    if "amount" in cues:
        form["counted"] = (matches.traits & terms.COUNTED > 0) * 1.0
    # The form of a text speaks for it only as far as its content does.
    signals["form"] = {name: values * np.sqrt(closeness) for name, values in form.items()}
    if of_parts:
        order = np.argsort(matches.units)
        strengths = np.array([part.measure(matches.units[order]).strength[np.argsort(order)] for part in of_parts])
        shares = strengths / np.maximum(strengths.max(axis=1, keepdims=True), 1e-9)
        signals["rewrite"] = {"part": shares.max(axis=0) ** 2}
    return signals


def _speaker(question: Question, scope: Scope, units: Array) -> dict[str, Array]:
    corpus, filings = scope.corpus, scope.view.filing[units]
    found = {"reply" if "reply" in question.cues else "assistant": corpus.filed.assistant[filings] * 1.0}
    named = question.speakers or (("@user",) if "personal" in question.cues else ())
    if named:
        subjects, theirs = corpus.rows.subject[units], np.zeros(len(units), bool)
        for key in named:
            theirs |= subjects == key_of(key)
        for key in question.speakers:
            theirs |= (subjects == 0) & (corpus.filed.speaker[filings] == corpus.speakers[key])
        found["named" if question.speakers else "own"] = theirs * 1.0
    return found
