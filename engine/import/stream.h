/* Builds a model from records as they come. */
#pragma once

#include "engine/model/model.h"

/* `given` is as for model_load(). `size_max` bounds the nodes, operands and edges of all graphs. */
struct model_stream *model_stream_new(const struct profile *given, struct watcher *watcher,
                                      size_t size_max);
/* As far as it has come: OpenCL's latest commands are held back, and buffers are not numbered. */
struct model *model_stream_model(const struct model_stream *stream);

void model_stream_take(struct model_stream *stream, struct span records);
/* Records are missing here. */
void model_stream_interrupt(struct model_stream *stream);
/* No more OpenCL records will come, so those that are held back are counted. */
void model_stream_drain(struct model_stream *stream);

/* Counts what is held back, and frees all but the model. */
struct model *model_stream_finish(struct model_stream *stream);
