"""What is kept of a log for the reports: a digest whose size does not grow with the cycles."""
