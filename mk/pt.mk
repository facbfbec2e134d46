# The pt suite's judges, built on the host.

$(call unit_test,pt_judges,tests/pt/packets.c tests/pt/errata.c $(wildcard tests/pt/judge_*.c) \
	kernel/lib/text.c)
