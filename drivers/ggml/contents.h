/* A graph with its tensors' contents, as the file that ggml's graph export wrote until November
 * 2024. It is taken just before a run, which may overwrite its inputs. */
#pragma once

#include "drivers/ggml/recorder.h"

/* Publishes the graph that is about to run, if it is new and within the profile's limit. */
void contents_publish(struct recorder *recorder);
