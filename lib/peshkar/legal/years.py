"""The pattern for a year in a citation, a date or a statute's title."""

# "1973": any year from 1800 to 2049.
YEAR = r"(?:1[89]\d\d|20[0-4]\d)"
