"""Read the text that a word processor displays for a DOCX file."""
