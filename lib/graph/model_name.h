/* The names under which models are shown. Each lasts for good. Both can give NULL, and change
 * errno. */
#pragma once

/* The file's base name; with its folder if an earlier file has had that name. */
const char *model_name_of_path(const char *path);
/* That of the file which is mapped at this address. */
const char *model_name_of_mapping(const void *address);
