"""One module for each command, and what the commands that follow a live machine share."""
