/* Why a command gave no graph. */
#pragma once

/* Looks at the program's file, and says on standard error what most likely kept the hooks out. */
void diagnosis_print(const char *name, const char *path);
/* That reason alone; NULL if the file shows none. */
const char *diagnosis_of(const char *path);
