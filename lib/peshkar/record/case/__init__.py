"""The details of a case: court, numbers, date, bench, parties and counsel."""
