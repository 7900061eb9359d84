"""Exams as people type them, in Word, plain text or Markdown."""
