"""What a header says about its column, before the cells have their say."""

import re
from dataclasses import dataclass

from schemas.reading.cells import words
from schemas.reading.columns import vocabulary
from schemas.reading.columns.vocabulary import FILLER, KEYS, ORDINALS, PARTIES, SCORE, YOURS, unaccented

_BRACKETS = re.compile(r"[(\uff08][^()]*[)\uff09]\W{0,2}$")
_ROLES = {
    role: re.compile("|".join(re.sub(r"\n\s+", "", part).strip() for part in headers.split(",")))
    for role, headers in vocabulary.ROLES.items()
}
_PARTIES = {party: re.compile(nouns) for party, nouns in PARTIES.items()}
_KEYS = {key: re.compile(nouns) for key, nouns in KEYS.items()}
_ANY_PARTY = re.compile("|".join(PARTIES.values()))
_GLUED = re.compile(r"\b(\w{3,}?)(userid|username|id|name|num|no|email|score|grade)\b|\b(id)(\w{3,})")
_INDEX = re.compile(rf"\d+( (st|nd|rd|th)\b)?|\b({ORDINALS})\b(?! name)")
_NAMING = re.compile("|".join((*PARTIES.values(), *KEYS.values(), YOURS, FILLER, r"\b[a-z]\b")))
_JUDGE = r"(?:review|evaluat|rat|assess|grad|mark|scor|judg|rank|apprais|observ|critiqu)"
_SOMEONE = r"( user| student| team| group)?( id| name| email)?"
_BY_WHOM = re.compile(
    rf"\b({_JUDGE}ed|given|completed|filled in) by\b|^from{_SOMEONE}$"
    rf"|^{_JUDGE}ing (student|team|group|peer|member)"
    rf"|\b(who is|person|student) (doing|giving|completing|filling|submitting)|^who is {_JUDGE}ing$"
    r"|\b(evaluado|avaliado) por\b|\bevalue par\b|\bbewertet von\b|\b(que|quien) evalua$|\bque avalia$"
)
_WHOM = re.compile(
    rf"\b(whom?|whose|which|what (team|group))\b.*"
    rf"\b({_JUDGE}(e|ed|ing)?|read|reading|present(s|ed|ing)?|feedback)\b"
    rf"|\b(being|you are|you re|you have|you will|you will be|to be|to|i am|under) {_JUDGE}(e|ed|ing)?\b"
    rf"|\b{_JUDGE}ed\b|\bpresenting\b|\b(that|who) (just )?present(s|ed)$"
    rf"|^to{_SOMEONE}$|^(feedback|review|evaluation|rating) (for|of|to)$"
    r"|\b(a|que|quien|quem|esta|estas) (evaluar|avaliar|evaluas|evaluando|avaliando|evaluer)\b|\bevaluez\b"
    r"|\b(wen|welche\w*) .*\bbewert|\bzu bewertende|\bwie beoordeel|\bda valutare|\b(чью|кого) .*оцени"
)
_ASKS_FOR_A_RATING = re.compile(
    r"\b(how|scale|overall|did(?! you)|does|was|were)\b|^(please )?(rate|score|grade)\b"
)
_SELECTS = re.compile(r"\b(select|choose|pick|which|who|selecciona|selecione|pilih)\b")


@dataclass(frozen=True)
class Hint:
    text: str  # the header as plain words, without a closing bracket
    role: str | None  # a key of vocabulary.ROLES
    party: str | None  # a key of vocabulary.PARTIES; or 'you', or 'someone' for a bare 'Name' or 'ID'
    key: str | None  # a key of vocabulary.KEYS
    is_bare: bool  # it only names someone, so that even numbers under it are ids

    @property
    def stem(self) -> str:
        """The same for 'Clarity', 'Clarity.1' and 'Clarity 2', as tools and people repeat a header."""
        return " ".join(_INDEX.sub("", self.text).split())


def plain(header: str) -> str:
    """'Évaluateur2' is 'evaluateur 2', and 'raterid' is 'rater id'."""
    text = re.sub(r"(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)", " ", unaccented(words(header[:300])))

    def parted(match: re.Match[str]) -> str:
        parts = list(filter(None, match.groups()))
        is_known = parts[0] == "response" or any(role.fullmatch(parts[0]) for role in _ROLES.values())
        return " ".join(parts) if is_known or any(map(_ANY_PARTY.fullmatch, parts)) else match[0]

    return _GLUED.sub(parted, text)


def hint_of(header: str) -> Hint:
    header = header[:300]
    brackets = _BRACKETS.search(header)
    text = plain(header[: brackets.start()] if brackets else header) or plain(header)
    role = next((role for role, pattern in _ROLES.items() if pattern.fullmatch(text)), None)
    key = next((key for key, nouns in _KEYS.items() if nouns.search(text)), "id" if "#" in header else None)
    # With a range, as in 'Draft (10)', it is a criterion, unless it is one that is itself a rating.
    is_ranged = bool(brackets and re.search(r"\d\D+\d|\d\d|\D[3-9]", brackets[0]))
    if is_ranged and role not in ("score", "rank", "helpfulness", "instructor_grade", "self_rating"):
        role = None
    if role and not role.startswith("maybe"):
        return Hint(text, role, None, key, False)
    party, is_bare = _party(text, key)
    return Hint(text, role, party, key, is_bare and not (is_ranged and not key))


def _party(text: str, key: str | None) -> tuple[str | None, bool]:
    """Whom the header means, and whether it says nothing more."""
    found = sorted((match.start(), name) for name, nouns in _PARTIES.items() if (match := nouns.search(text)))
    nouns = [name for _, name in found]
    is_bare = not _INDEX.sub("", _NAMING.sub("", re.sub(rf"{_JUDGE}ing$", "", text))).strip()
    if re.match("(submitted|created|posted) by", text):
        return "respondent", True
    if _BY_WHOM.search(text) and (key or not re.search(SCORE, text)):
        return "reviewer", True
    is_whom = _WHOM.search(text) and not _ASKS_FOR_A_RATING.search(text) and not re.search(SCORE, text)
    if is_whom and (nouns or key or re.search(r"^(wh|to$|a qui|que|wen|wie|чью|кого)|(ed|for|of|to)$", text)):
        return ("reviewer" if nouns == ["reviewer"] else "author"), True
    sure = [name for name in nouns if name in ("author", "reviewer")]
    is_short = sure and text.count(" ") < 3 and not vocabulary.NOT_A_RATING.search(text)
    if not (is_bare or key or is_short or _SELECTS.search(text)):
        return None, False
    if sure:
        return ("own_team" if sure == ["reviewer"] and "team" in nouns else sure[0]), is_bare
    if re.search(YOURS, text) and not {"member", "peer"} & {*nouns}:
        return ("own_team" if "team" in nouns else "you"), is_bare
    order = ("member", "peer", "team", "work", "respondent", "person", "item")
    return next((name for name in order if name in nouns), "someone" if key and is_bare else None), is_bare
