/* Typed values and tables as CSV. An absent value is an empty cell, and no text can pass for a
 * spreadsheet's formula. */
#pragma once

#include "engine/base/value.h"

void csv_write_quoted(FILE *out, const char *text);
/* Only a plain word goes without quotes. */
void csv_write_value(FILE *out, struct value value);

/* Writes the answer's table of that name. A nested row's cells get columns such as `node.op`. If
 * the table lies in the rows of another, each line starts with the first cell of that row.
 *
 * False if there is no such table, with the names that there are in `known`. */
bool csv_write_table(FILE *out, const struct row *answer, const char *name, struct texts *known);
