# Host builds of the kernel's logic that needs no hardware.

$(call unit_test,text,kernel/lib/text.c)
$(call unit_test,slice,kernel/lib/slice.c)
$(call unit_test,options,$(OPTION_SOURCES))
$(call unit_test,memory,kernel/mm/memory_map.c kernel/mm/bitmap.c)
$(call unit_test,syscore,kernel/power/syscore.c)
$(call unit_test,plan,tests/harness/plan.c kernel/lib/slice.c kernel/lib/text.c)
$(call unit_test,pt_output,drivers/pt/output.c)
$(call unit_test,witnesses,tests/suspend/continuity.c tests/harness/packet_shape.c)
$(call unit_test,soak_plan,tests/suspend/soak_plan.c)
