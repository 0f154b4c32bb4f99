"""What a typed or exported cell means."""

import math
import re
import unicodedata
from typing import Any

NESTED = "{...}"  # stands for a JSON list or object where one value belongs

_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
_ODD_SPACE = re.compile(r"[^\S \n]")
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014\u2212", "''\"\"---")
MISSING = {
    *("", "-", "--", "n/a", "na", "#n/a", "null", "none", "no response", "not submitted", "not sure"),
    *(".", "#null!"),  # as SPSS, SAS and Stata write a blank
}
_NOT_APPLICABLE = re.compile(r"not (applicable|observed)|n/a\W\D*")
_NUMBER = r"[+-]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[+-]?\d+)?"
# A spreadsheet turns 3/4 into 3-Apr, which must not pass for a labelled 3.
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b"
_ANSWERS = (
    re.compile(rf"({_NUMBER})(?: ?(?:%|st|nd|rd|th|pts?|points?|stars?)| ?(?:/|out of) ?\d+(?:[.,]\d+)?)?"),
    re.compile(rf"({_NUMBER})(?: ?[-:=(]|[.)]) ?(?!{_MONTH})[^\W\d].*", re.DOTALL),
    re.compile(rf"(\d) (?!{_MONTH})[^\W\d]{{2,}}(?: [^\W\d]+)?"),
    re.compile(rf"[^\W\d][^()]*\(({_NUMBER})\)"),
)
_WORDS_THEN_NUMBER = re.compile(
    r"[^\W\d][^\d@]{1,60}?(?: | ?[:=([-] ?)(\d{1,3}(?:[.,]\d\d?)?)(?: ?(?:pts?|points?|marks?))?[])]?"
)
_NUMBER_THEN_WORDS = re.compile(
    rf"(\d{{1,3}}) ?(?:pts?\b|points?\b|[\u5206\u70b9\uc810]| (?!{_MONTH})[^\W\d]{{3}})\D*"
)
_FRACTION = re.compile(rf"{_NUMBER} ?(?:%|(?:/|out of) ?(\d+(?:[.,]\d+)?))")
_DECLINES = re.compile(
    r"(i )?(am |was )?(unable to|cannot|can ?not|can't|could ?n[o']t|do ?n[o']t know)\b.*"
    r"|(no basis|no opinion|did not (see|observe|attend|present)).*"
    r"|absent|not (present|rated|graded|assessed|scored)"
)
_LONGEST_ANSWER = 1000
_YES_OR_NO = {
    **dict.fromkeys(("yes", "y", "true", "pass", "passed", "ja", "oui", "s\u00ed", "si", "sim"), 1.0),
    **dict.fromkeys(("no", "n", "false", "fail", "failed", "nein", "nee", "non", "n\u00e3o"), 0.0),
}


def as_text(value: Any) -> str:
    """A JSON or spreadsheet value as it would have been typed."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    return str(value)


def clean(text: str) -> str:
    """Without what nobody can see: outer spaces, control characters, decomposed accents."""
    if not (text.isascii() and text.isprintable()):
        text = _ODD_SPACE.sub(" ", _INVISIBLE.sub("", text.replace("\r\n", "\n")))
        text = unicodedata.normalize("NFC", text)
    return text.strip()


def folded(text: str) -> str:
    """The same for spellings that differ in letter case, spacing, width or typographic punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_PUNCTUATION)
    return " ".join(text.casefold().split())


def spelling_key(text: str) -> str:
    """As `folded`, and the same for 12 and a re-saved 12.0, or with a full stop typed after it."""
    if text.isascii() and text.isalnum():
        return text.lower()
    key = folded(text)
    return key[:-2] if key.endswith(".0") and key[:-2].isdigit() else key.removesuffix(".") or key


def words(header: str) -> str:
    """A header as lower-case words: 'ReviewerID', 'reviewer_id' and 'Reviewer Id:' are the same."""
    return " ".join(re.findall(r"[^\W_]+", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header))))


def is_missing(text: str) -> bool:
    return folded(text) in MISSING


def parse_number(text: str) -> float | None:
    """The number in '4', '3,5', '4/5' or '4 - Good'. NaN for a missing marker; None for other text."""
    if text.isdecimal() and len(text) < 16:
        return float(text)
    text = folded(text[:_LONGEST_ANSWER])
    if text in MISSING or _NOT_APPLICABLE.fullmatch(text):
        return math.nan
    for answer in _ANSWERS:
        if match := answer.fullmatch(text):
            number = float(match[1].replace(",", "."))
            return number if math.isfinite(number) else None
    return None


def parse_answer(text: str) -> float | None:
    """As `parse_number`, and also 'Good 4'. Only for a rating, since 'Team 4' looks the same."""
    if (number := parse_number(text)) is not None:
        return number
    text = folded(text[:_LONGEST_ANSWER])
    match = _WORDS_THEN_NUMBER.fullmatch(text) or _NUMBER_THEN_WORDS.fullmatch(text)
    is_vague = re.match(rf"{_MONTH}|about|around|maybe|see |over |under |at least", text)
    return float(match[1].replace(",", ".")) if match and not is_vague else None


def denominator(text: str) -> float | None:
    """5 for '4/5', and 100 for '80%'."""
    match = _FRACTION.fullmatch(folded(text[:_LONGEST_ANSWER]))
    return float((match[1] or "100").replace(",", ".")) or None if match else None


def declines(text: str) -> bool:
    """Whether the answer says that the reviewer could not judge."""
    return bool(_DECLINES.fullmatch(folded(text[:100])))


def parse_yes_no(text: str) -> float | None:
    """1 for yes, true and pass, 0 for their opposites, and None for other text."""
    return _YES_OR_NO.get(spelling_key(text[:_LONGEST_ANSWER]))


def quoted(text: str, longest: int = 60) -> str:
    """A cell for a message: on one line, and short."""
    line = " ".join(clean(text[:200]).split())
    return f"'{line[: longest - 3]}...'" if len(line) > longest else f"'{line}'"


def listing(texts: list[str], most: int = 8) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(quoted(text) for text in texts[:most]) + more
