"""The host's own judgement of a run, beside the kernel's."""
