/* LiteRT's own names for the numbers of its operators, and graphtap's for its types. */
#pragma once

/* Both give NULL for a number that is newer than this table. */
const char *names_of_operator(int code);
const char *names_of_type(int type);
