"""What a column's name suggests. A name only breaks a tie that the column's values leave."""

import re
from enum import Flag, auto

from irisbench.text import normalize_words

_SUBJECTS = (
    "patient|subject|subj|participant|respondent|volunteer|speaker|person|individual|donor"
    "|customer|client|user|employee|student|household|mouse|mrn|usubjid"
)
_SUFFIXES = "no|nr|nbr|num|number|code|key|index|idx|ref|serial"


class NameHint(Flag):
    """The roles that a name suggests."""

    SUBJECT = auto()  # `patient`, `customer_no`, `id`
    IDENTIFIER = auto()  # `lesion_id`
    NUMBERING = auto()  # `order_no`, but also `platelet_number`
    DATE = auto()
    PLACEHOLDER = auto()  # `c1` or `X`, as programs name a column that had no name


_PATTERNS = {
    NameHint.SUBJECT: rf"(.* )?({_SUBJECTS}) ?(id|name|{_SUFFIXES})?|[pu]?id|id ({_SUBJECTS})",
    NameHint.IDENTIFIER: rf"(.* )?(({_SUBJECTS}|row|case|order)?id|uuid|guid|identifier)( .*)?",
    NameHint.NUMBERING: rf"(.* )?({_SUFFIXES}|row|rownames?|sample|record|case|obs)|",
    NameHint.DATE: r"(.* )?(date|datetime|timestamp|datum)( .*)?",
    NameHint.PLACEHOLDER: r"([cxv]|level|unnamed)?[ \d]*",
}


def get_name_hints(name: str) -> NameHint:
    words = normalize_words(name)
    hints = (hint for hint, pattern in _PATTERNS.items() if re.fullmatch(pattern, words))
    return NameHint(sum(hint.value for hint in hints))
