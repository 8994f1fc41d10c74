#include "engine/base/heap.h"
#include "engine/base/scope.h"
#include "engine/profile/path.h"
#include "engine/profile/profile.h"
#include "tests/unit/suites.h"

#include <string.h>

/* The profile as it prints, or else its mistakes. */
static char *load(const char *text)
{
    AUTO(profile_release) struct profile *profile = NULL;
    AUTO_FREE char *mistakes = NULL;
    size_t size;
    FILE *errors = heap_stream(&mistakes, &size);
    int result = profile_load_text("p", text, strlen(text), errors, &profile);
    fclose(errors);
    ck_assert((result < 0) == (size > 0));
    return result < 0 ? heap_text(mistakes) : profile_print(profile);
}

static const struct {
    const char *text, *mistakes;
} bad[] = {
    {"", "p:1:1: the profile is empty; \"version: 1\" alone gives the defaults\n"},
    {"version: 2", "p:1:10: \"version\" must be 1 in this release, not 2\n"},
    {"capture:\n\tevery: 2", "p:2:1: a tab cannot indent YAML; use spaces\n"},
    {"capture: {every: 2, every: 3}", "p:1:21: duplicate key \"every\"; it is also at line 1\n"},
    {"version:\xc2\xa0"
     "1\ncapture: {}",
     "p:1:9: a non-breaking space is no space to YAML; use a plain one\n"},
    {"```yaml\nversion: 1", "p:1:1: \"```yaml\" is not YAML; remove it or put quotes around it\n"},
    {"capture: {serialize: 2}", "p:1:22: \"serialize\" needs true or false, not \"2\"\n"},
    {"capture: {every: 1.5}", "p:1:18: \"every\" needs a whole number, not \"1.5\"\n"},
    {"capture: {every: [2]}", "p:1:18: \"every\" needs a whole number, but has a list\n"},
    {"capture: {buffer: 64}",
     "p:1:19: \"buffer\" must be from 65536 to 1073741824 bytes, not 64\n"},
    {"capture: {buffer: 8 Mibs}",
     "p:1:19: \"buffer\" needs a size, such as 8MiB, not \"8 Mibs\"\n"},
    {"capture: 3", "p:1:10: \"capture\" needs lines of the form \"key: value\"\n"},
    {"dumps: []", "p:1:8: \"dumps\" is empty, so nothing would be written\n"},
    {"dumps: [{graphs: 1}]", "p:1:9: each item of \"dumps\" needs a \"format\"\n"},
    {"dumps: [{format: txet, label: op}]",
     "p:1:18: unknown format \"txet\"; did you mean \"text\"?\n"},
    {"dumps: [{format: text, label: op}]", "p:1:24: \"label\" is only for dot and svg\n"},
    {"dumps: [{format: dot, style: ssa}]",
     "p:1:30: dot has no style \"ssa\"; it has placement and operands\n"},
    {"dumps: [{format: dot, style: sssa}]",
     "p:1:30: unknown style \"sssa\"; did you mean \"ssa\"?\n"},
    {"dumps: [{format: dot, label: [op, time]}]",
     "p:1:35: unknown field \"time\"; did you mean \"time_ns\"?\n"},
    {"dumps: [{format: dot, select: {name: *-0}}]",
     "p:1:38: found undefined alias; put quotes around a pattern that starts with *\n"},
    {"dumps: [{format: dot, select: {bytes: big}}]",
     "p:1:39: \"bytes\" is a number; write 5, \">5\", \"<=5\" or 5..9, not \"big\"\n"},
    {"dumps: [{format: dot, path: a/../../b}]",
     "p:1:29: \"path\" must not leave the process's folder by \"..\"\n"},
    {"dumps: [{format: dot, path: /etc/x}]",
     "p:1:29: \"path\" must be relative to the process's folder\n"},
    {"dumps: [{format: json, path: x}, {format: dot, path: ./x}]",
     "p:1:54: \"path\" is the same as an earlier dump's\n"},
    {"version: 1\n---\nversion: 1", "p:3:1: a second YAML document; a file holds one profile\n"},
    {"capture: &a {<<: *a}", "p:1:14: more than 256 items\n"},
    {"dump: 1\ncapture: {evry: 2, skip_runs: -1}",
     "p:1:1: unknown key \"dump\"; did you mean \"dumps\"?\n"
     "p:2:11: unknown key \"evry\"; did you mean \"every\"?\n"
     "p:2:31: \"skip_runs\" needs a whole number, not \"-1\"\n"},
};

START_TEST(mistake_gets_its_place_and_cause)
{
    AUTO_FREE char *mistakes = load(bad[_i].text);
    ck_assert_str_eq(mistakes, bad[_i].mistakes);
}
END_TEST

static const char *const spellings[] = {
    "\xef\xbb\xbf# note\r\n---\r\ncapture:\r\n  buffer: 64 MiB\r\n  every: \"2\"\r\ndumps:\r\n- "
    "format: DOT\r\n  label: Op\r\n...\r\n",
    "{capture: {<<: {every: 7, buffer: 65536KiB}, every: 2}, match: , dumps: {format: dot, label: "
    "[op]}}",
};

START_TEST(spelling_does_not_change_the_meaning)
{
    AUTO_FREE char *clean =
        load("capture: {every: 2, buffer: 67108864}\ndumps: [{format: dot, label: [op]}]");
    AUTO_FREE char *other = load(spellings[_i]);
    ck_assert_ptr_nonnull(strstr(clean, "buffer: 67108864\n"));
    ck_assert_str_eq(other, clean);
}
END_TEST

START_TEST(printed_profile_loads_as_itself)
{
    AUTO_FREE char *once = load(
        "match: {program: ['a\"b', \"\\t\\\\\"]}\n"
        "dumps: [{format: text}, {format: text, style: table, select: {share: '>1%', name: []}},"
        " {format: dot, level: off, label: []}]");
    AUTO_FREE char *twice = load(once);
    ck_assert_ptr_nonnull(strstr(once, "path: \"graph-{graph}.2.txt\""));
    ck_assert_str_eq(twice, once);
}
END_TEST

START_TEST(deep_nesting_is_refused)
{
    static char text[100001];
    memset(text, '[', sizeof text - 1);
    AUTO_FREE char *mistakes = load(text);
    ck_assert_str_eq(mistakes, "p:1:33: nested more than 32 deep\n");
}
END_TEST

START_TEST(program_name_cannot_leave_the_folder)
{
    AUTO_FREE char *path = path_expand("{program}/{pid}-{graph}", "../a b\n", 7, 2);
    ck_assert_str_eq(path, "_._a_b_/7-2");
}
END_TEST

TCase *profile_tests(void)
{
    TCase *tests = tcase_create("profile");
    tcase_add_loop_test(tests, mistake_gets_its_place_and_cause, 0, COUNT_OF(bad));
    tcase_add_loop_test(tests, spelling_does_not_change_the_meaning, 0, COUNT_OF(spellings));
    tcase_add_test(tests, printed_profile_loads_as_itself);
    tcase_add_test(tests, deep_nesting_is_refused);
    tcase_add_test(tests, program_name_cannot_leave_the_folder);
    return tests;
}
