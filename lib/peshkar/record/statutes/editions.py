"""Tell a misprinted year, as in "Indian Penal Code, 1861", from the year of another edition."""

from peshkar.record.statutes.catalogue import BNS, BNSS, BSA, CPC, CRPC, IPC, split_year

# For each statute whose editions are all known, the years of those that are not in the table.
# 1977 and 1989 are the Samvat years of the codes of Jammu and Kashmir.
_UNLISTED_YEARS_BY_STATUTE = {
    IPC: (),
    BNS: (),
    BNSS: (),
    BSA: (),
    "Insolvency and Bankruptcy Code, 2016": (),
    CRPC: (1861, 1872, 1882, 1989),
    CPC: (1859, 1877, 1882, 1977),
}


def correct_year(year: int, listed_names: tuple[str, ...]) -> int | None:
    """Return `year`, its correction, or None if it is a misprint that does not show the edition.

    `listed_names` are the editions of the title in the table. The year of an Act is corrected only
    in its century, because Acts of other years, states and countries share titles.
    """
    listed_years = [split_year(name)[1] for name in listed_names]
    if year in listed_years:
        return year
    for name in listed_names:
        if name in _UNLISTED_YEARS_BY_STATUTE:
            return year if year in _UNLISTED_YEARS_BY_STATUTE[name] else None
    return next((other for other in (year - 100, year + 100) if other in listed_years), year)
