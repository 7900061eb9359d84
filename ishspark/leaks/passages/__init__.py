"""Messages, lines and paragraphs that recall, retell or explain an item."""
