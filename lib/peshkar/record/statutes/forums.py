"""The statute of each forum that decides cases under one statute, and calls it "the Act"."""

import re

# A word of the forum's name, and its statute. The year of decision selects the edition.
_TITLE_BY_FORUM_PATTERN = {
    re.compile(pattern, re.IGNORECASE): title
    for pattern, title in (
        (r"Income.?tax", "Income-tax Act"),
        (r"Information Commission", "Right to Information Act"),
        (r"Consumer", "Consumer Protection Act"),
        (r"Motor Accidents? Claims?", "Motor Vehicles Act"),
        (r"Competition (?:Commission|Appellate)", "Competition Act"),
        (r"Tribunal for Electricity|Electricity Regulatory", "Electricity Act"),
        (r"Real Estate", "Real Estate (Regulation and Development) Act"),
        (r"Company Law (?:Appellate )?Tribunal", "Insolvency and Bankruptcy Code"),
    )
}


def get_forum_title(court: str) -> str | None:
    """Return the title, without a year, of the statute under which `court` decides, or None."""
    return next(
        (title for pattern, title in _TITLE_BY_FORUM_PATTERN.items() if pattern.search(court)), None
    )
