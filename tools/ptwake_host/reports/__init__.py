"""The forms in which results are handed on: text, JSON, JUnit XML and an HTML page."""
