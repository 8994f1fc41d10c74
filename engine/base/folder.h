/* Folders that dumps go into. */
#pragma once

#include <sys/types.h>

/* Makes the folder and its parents, and checks that files can be made in it. Logs a failure. */
int folder_prepare(const char *path);

/* Makes the folders above the file `path`. */
int folder_prepare_for(const char *path);

/* A pattern for glob(): the folder as it is, and then `rest`. The caller frees it. */
char *folder_pattern_below(const char *folder, const char *rest);

/* The folders that the functions above make are private. This one gives them `mode`. */
int folder_prepare_shared_for(const char *path, mode_t mode);
