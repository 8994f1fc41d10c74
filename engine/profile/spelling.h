/* Help with a word that is none of the valid ones. */
#pragma once

/* `did you mean "x"?` if one of `words` is near, else the list of them. They end with NULL.
 * The caller frees the result. */
char *spelling_advice(const char *word, const char *const *words);
