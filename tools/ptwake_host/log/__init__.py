"""Reading the kernel's log: from bytes to lines, results and traces."""
