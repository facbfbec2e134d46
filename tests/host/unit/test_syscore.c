// Built with: kernel/power/syscore.c
#include <string.h>

#include "kernel/power/syscore.h"
#include "tests/host/unit/unit.h"

/* Each call adds two letters: the callback's and the member's. */
static char calls[64];
static char refusing;

static bool note(char callback, char member)
{
    char *end = calls + strlen(calls);

    end[0] = callback;
    end[1] = member;
    end[2] = '\0';
    return member != refusing;
}

#define MEMBER(id)                                                          \
    static bool suspend_##id(void)                                          \
    {                                                                       \
        return note('S', *#id);                                             \
    }                                                                       \
    static void restore_##id(void)                                          \
    {                                                                       \
        note('E', *#id);                                                    \
    }                                                                       \
    static void resume_##id(void)                                           \
    {                                                                       \
        note('R', *#id);                                                    \
    }                                                                       \
    static void shutdown_##id(void)                                         \
    {                                                                       \
        note('D', *#id);                                                    \
    }                                                                       \
    static void crash_##id(void)                                            \
    {                                                                       \
        note('C', *#id);                                                    \
    }                                                                       \
    static struct syscore_ops member_##id = {.name = #id,                   \
                                             .suspend = suspend_##id,       \
                                             .early_restore = restore_##id, \
                                             .resume = resume_##id,         \
                                             .shutdown = shutdown_##id,     \
                                             .crash = crash_##id}

MEMBER(a);
MEMBER(b);
MEMBER(c);

static void assert_calls(const char *expected)
{
    assert_string_equal(calls, expected);
    calls[0] = '\0';
}

UNIT_TEST(callbacks_run_in_their_order)
{
    assert_null(syscore_suspend());
    assert_calls("ScSbSa");
    syscore_early_restore();
    syscore_resume();
    assert_calls("EaEbEcRaRbRc");
    syscore_shutdown();
    assert_calls("DcDbDa");
    syscore_crash();
    assert_calls("CcCbCa");
}

UNIT_TEST(a_refusal_resumes_only_those_already_suspended)
{
    refusing = 'c';
    assert_ptr_equal(syscore_suspend(), &member_c);
    assert_calls("Sc");
    refusing = 'b';
    assert_ptr_equal(syscore_suspend(), &member_b);
    assert_calls("ScSbRc");
    refusing = 'a';
    assert_ptr_equal(syscore_suspend(), &member_a);
    assert_calls("ScSbSaRbRc");
}

UNIT_TEST(a_member_can_leave)
{
    syscore_unregister(&member_b);
    syscore_resume();
    assert_calls("RaRc");
}

void unit_before_all(void)
{
    static struct syscore_ops idle = {.name = "no callbacks"};

    syscore_register(&member_a);
    syscore_register(&idle);
    syscore_register(&member_b);
    syscore_register(&member_c);
}
