"""Parse the numbers of volumes, orders and lists, which may be in Roman numerals."""

_VALUE_BY_NUMERAL = {"I": 1, "V": 5, "X": 10, "L": 50}


def parse_numeral(numeral: str) -> int:
    """Return the value of "39" or "XXXIX"."""
    if numeral.isdigit():
        return int(numeral)
    values = [_VALUE_BY_NUMERAL[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return sum(-value if value < next_value else value for value, next_value in pairs)
