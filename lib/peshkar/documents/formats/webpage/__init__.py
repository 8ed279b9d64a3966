"""Read the text that a browser displays for an HTML page."""
