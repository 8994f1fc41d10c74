/* Pieces of the sentences in a report or a diff. Nothing here is escaped yet. The results are
 * values, so they can stand in a call; a long one is cut short. */
#pragma once

#include "engine/analysis/report.h"

struct words {
    char text[320];
};

/* "MUL_MAT Qcur-0 (node 3)" */
struct words words_for_node(const struct graph *graph, uint64_t node);
/* "apply (program 2)"; or with ABSENT, "apply" */
struct words words_for_kernel(const char *name, uint64_t program);
/* " in solve"; or for NULL, nothing */
struct words words_for_site(const struct site *site);
/* "512x64 work-items in groups of 8x8" */
struct words words_for_work_size(const struct work_size *size);
/* "decode graph 1" */
struct words words_for_graph(const struct graph *graph);
/* "410.2 tokens/s", or "3.1 runs/s" */
struct words words_for_rate(const struct phase *phase);
/* "q8_0, f32 -> f32" */
struct words words_for_types(const struct op_signature *signature);
/* "q8_0 288x768, f32 288x1 -> f32 768x1"; or "256 work-items" */
struct words words_for_signature(const struct op_signature *signature);
/* "its input is 512x1x4, where 256x1x4 ran on GPU0": a node that a device refused, and one like it
 * that the device ran. */
struct words words_for_refused_size(const struct model *model, const struct fallback_cost *cost);
/* "kq-0 (f32 256x64x6, 384.0 KiB)" */
struct words words_for_tensor(const struct graph_totals *sums, const struct alive *alive);
/* "blk.0.ffn_up.weight: 32 NaN of 221184, the rest -0.25 to 0.27" */
struct words words_for_range(const struct graph *graph, const struct value_range *range);
/* "2 usable CPUs", with the reason if that is a quota */
struct words words_for_cpus(const struct pool *pool);
/* "weights", or "buffer 3 (4.0 MiB)" */
struct words words_for_upload(const struct upload *upload);

const char *words_for_device(const struct model *model, uint64_t device);

#define SHARE_TEXT(part, whole) show_share(percent_of(part, whole)).text
