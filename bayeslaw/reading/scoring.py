"""The option that a reply chooses, as models write it."""

import ast
import json
import math
import re
import string
from functools import lru_cache
from typing import Any

# In "A man walks", "A Chinese man" and "I think" the capital is a word, not an option.
_AFTER_OPTION = r"(?:because|since|as|is|or|and|The|This|It|He|She|They|An?)\b"
_WORD = rf"[AI] (?!{_AFTER_OPTION})(?:[A-Z\d][\w-]* ){{0,3}}[a-z]|I['’]"
_LETTER = rf"(?:(?!{_WORD})([A-J])(?![\w-])|([a-j])(?=[.)\]]|$))"
_DENIED = re.compile(r"(?i:\bnot|n['’]t)(?: be)?(?i: option)? (?:\([A-Ja-j]\)|[A-J]\b)")
_ALONE = re.compile(r"\W*([A-Ja-j])\W*")
_DECLARED = re.compile(
    r"(?i:answer|option|choice|boxed|答案)(?i:\s+(?:is|would be|should be))?[\s:：=>是为\"'(\[{]{1,12}"
    rf"(?i:option\s)?\(?{_LETTER}"
)
_LEADING = re.compile(rf"[\"'(\[]{{0,3}}(?!i\.e\.|e\.g\.){_LETTER}")
_BRACKETED = re.compile(r"\(([A-Ja-j])\)")
_ANOTHER = re.compile(r"[)\]]?\s?(?:,|/|or|and|, or|, and)\s?\(?[A-J](?:[.,)]|$)")
_PREAMBLE = re.compile(r"</think>|\bassistant\s?[:\n]", re.IGNORECASE)
_OWN_LINE = re.compile(r"^[ \t]*\(?([A-J])(?:[.):](?: .*)?)?[ \t\r]*$", re.MULTILINE)
_ERROR = re.compile(
    r"failed to obtain answer|\[lmms_eval_(?:request_failed|budget_exceeded)|api error$"
    r"|\W{0,2}(?:error|exception|(?-i:\w+(?:Error|Exception|_ERROR|_error)))"
    r"\]?(?::| (?:in|loading|processing|while)\b)"
    r"|traceback \(most recent"
    r"|video \S.{0,300} (?:can ?not (?:be )?load|generate failed)"
    r"|(?:failed|unable) to (?:load|read|decode) (?:the )?video|cuda out of memory",
    re.IGNORECASE,
)


def alone(text: str) -> str:
    """The capital of a letter that stands alone, as in "(b)" or "B."; otherwise empty."""
    match = _ALONE.fullmatch(text)
    return match[1].upper() if match else ""


@lru_cache(maxsize=1024)  # most replies are a few short strings
def letter(reply: str) -> str:
    """The capital letter of the one option that a reply chooses, or "" if there is none."""
    text = _DENIED.sub("not", re.sub(r"[*`$]", "", _PREAMBLE.split(reply)[-1])).strip()
    if bare := alone(text):
        return bare
    declared = list(_DECLARED.finditer(text))
    # "Option A is wrong" only mentions an option, so the word "answer" and a leading letter come first.
    firm = [match for match in declared if not re.match(r"(?i)(option|choice) (?!is)", match[0])]
    if match := (firm[-1] if firm else _LEADING.match(text)):
        return "" if _ANOTHER.match(text, match.end()) else (match[1] or match[2]).upper()
    mentioned = {(match[1] or match[2]).upper() for match in declared}
    mentioned |= {option.upper() for option in _BRACKETED.findall(text)}
    mentioned |= set(_OWN_LINE.findall(text))
    return mentioned.pop() if len(mentioned) == 1 else ""


def is_error(reply: str) -> bool:
    """Whether a reply is a harness's message that it failed, and not the model's."""
    return bool(_ERROR.match(reply.strip()))


def words(text: str) -> str:
    """Text without case or punctuation, for comparing."""
    return " ".join(re.findall(r"-?\d+(?:\.\d+)?|\w+", text.casefold()))


def listed(cell: str) -> list[Any]:
    """The values in a cell that holds a list or a dictionary, as JSON or Python writes it."""
    if not cell.startswith(("[", "{")):
        return []
    try:
        parsed = json.loads(cell)
    except (ValueError, RecursionError):
        try:
            # NumPy leaves out the commas, and Python would join the strings.
            parsed = ast.literal_eval(re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", cell[:10_000]))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return []
    return list(parsed.values()) if isinstance(parsed, dict) else parsed if isinstance(parsed, list) else []


def options(cell: str) -> list[str]:
    return ["" if option is None else str(option) for option in listed(cell)]


def among_candidates(answer: str, candidates: list[Any]) -> bool:
    """Video-MMMU's rule for an open question: a number to two decimals, or words within a candidate."""
    for right in options(answer) or [answer]:
        try:
            if round(float(right.replace(",", "")), 2) in candidates:
                return True
        except ValueError:
            word = right.strip().lower()
            forms = [f" {word}", f"{word} "] if len(word) == 1 else [word]
            if any(form in text for text in candidates if isinstance(text, str) for form in forms):
                return True
    return False


def number_of_options(cell: str) -> float:
    """From a list of options, a text that lists them by letter, or their number. NaN if it shows none."""
    if re.fullmatch(r"[0-9]{1,3}(\.0)?", cell):
        total = int(float(cell))
    else:
        total = sum(option not in ("", "N/A") for option in options(cell)) or _lettered(cell)
    return total if total > 1 else math.nan


def _lettered(text: str) -> int:
    """How far the letters run, at the starts of lines or, in a text without such lines, between words."""
    total = 0
    lines = re.findall(r"^ *\(?([A-Z])[.):] ", text, re.MULTILINE)
    for name in lines if "B" in lines else re.findall(r"(?:^|\s)\(?([A-Z])[.):]\s", text):
        total += ord(name) == ord("A") + total
    return total


def by_wording(text: str, choices: str) -> str:
    """The letter of the option whose wording this is, if `choices`, a JSON list, has it."""
    wanted = words(text)
    forms = ({words(at), words(re.sub(r"^\(?[A-J][.)]\s", "", at))} for at in options(choices) if wanted)
    return next((name for name, at in zip(string.ascii_uppercase, forms, strict=False) if wanted in at), "")


def choice(reply: str, choices: str) -> str:
    return alone(reply) or by_wording(reply, choices) or letter(reply)


def key(answer: str, choices: str = "") -> str:
    """The letter of the right option, from that letter, "B. a cat" or its wording; "" if it has none."""
    marked = re.match(r"\(?([A-J])[.):]\s", answer)
    return marked[1] if marked else alone(answer) or by_wording(answer, choices)


def letter_at(index: str) -> str:
    """LongVideoBench gives the right option as an index from 0."""
    return dict(zip(string.digits, string.ascii_uppercase, strict=False)).get(index, index)
