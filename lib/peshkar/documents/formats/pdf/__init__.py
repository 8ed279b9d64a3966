"""Read the text that a viewer displays for a PDF file."""
