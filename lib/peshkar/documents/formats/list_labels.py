"""Format the automatic number of a list item or a paragraph."""

ROMAN_VALUES = {"c": 100, "xc": 90, "l": 50, "xl": 40, "x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def format_list_number(number: int, number_format: str) -> str:
    """Format `number` in a WordprocessingML `number_format`, such as "lowerLetter"."""
    if number_format == "none":
        return ""
    if not (0 < number < 400 and number_format.endswith(("Letter", "Roman"))):
        return str(number)
    label = ""
    if number_format.endswith("Letter"):
        label = chr(ord("a") + (number - 1) % 26) * (1 + (number - 1) // 26)
    else:
        for numeral, value in ROMAN_VALUES.items():
            count, number = divmod(number, value)
            label += numeral * count
    return label.upper() if number_format.startswith("upper") else label
