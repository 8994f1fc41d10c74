/* The few ggml functions that the examples and tests call. The prebuilt ggml that they use comes
 * without headers. Every struct but one is opaque here, so one source serves many releases. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ggml_context;
struct ggml_tensor;
struct ggml_cgraph;
struct ggml_backend;
struct ggml_backend_buffer;
struct ggml_backend_sched;

struct ggml_init_params {
    size_t mem_size;
    void *mem_buffer;
    bool no_alloc;
};

enum { GGML_TYPE_F32 = 0, GGML_TYPE_F16 = 1, GGML_TYPE_Q8_0 = 8, GGML_TYPE_I32 = 26 };
enum { GGML_BACKEND_BUFFER_USAGE_WEIGHTS = 1 };

struct ggml_context *ggml_init(struct ggml_init_params params);
void ggml_free(struct ggml_context *context);
struct ggml_tensor *ggml_new_tensor_2d(struct ggml_context *context, int type, int64_t columns,
                                       int64_t rows);
struct ggml_tensor *ggml_set_name(struct ggml_tensor *tensor, const char *name);
struct ggml_tensor *ggml_format_name(struct ggml_tensor *tensor, const char *format, ...);
void ggml_set_input(struct ggml_tensor *tensor);
void ggml_set_output(struct ggml_tensor *tensor);
size_t ggml_nbytes(const struct ggml_tensor *tensor);
void *ggml_get_data(const struct ggml_tensor *tensor);
struct ggml_tensor *ggml_get_first_tensor(const struct ggml_context *context);
struct ggml_tensor *ggml_get_next_tensor(const struct ggml_context *context,
                                         struct ggml_tensor *tensor);

struct ggml_tensor *ggml_add(struct ggml_context *context, struct ggml_tensor *a,
                             struct ggml_tensor *b);
struct ggml_tensor *ggml_mul(struct ggml_context *context, struct ggml_tensor *a,
                             struct ggml_tensor *b);
struct ggml_tensor *ggml_mul_mat(struct ggml_context *context, struct ggml_tensor *a,
                                 struct ggml_tensor *b);
struct ggml_tensor *ggml_cpy(struct ggml_context *context, struct ggml_tensor *a,
                             struct ggml_tensor *b);
struct ggml_tensor *ggml_get_rows(struct ggml_context *context, struct ggml_tensor *a,
                                  struct ggml_tensor *rows);
struct ggml_tensor *ggml_rms_norm(struct ggml_context *context, struct ggml_tensor *a,
                                  float epsilon);
struct ggml_tensor *ggml_relu(struct ggml_context *context, struct ggml_tensor *a);
struct ggml_tensor *ggml_silu(struct ggml_context *context, struct ggml_tensor *a);
struct ggml_tensor *ggml_cont(struct ggml_context *context, struct ggml_tensor *a);
struct ggml_tensor *ggml_soft_max(struct ggml_context *context, struct ggml_tensor *a);
struct ggml_tensor *ggml_reshape_2d(struct ggml_context *context, struct ggml_tensor *a,
                                    int64_t columns, int64_t rows);
struct ggml_tensor *ggml_reshape_3d(struct ggml_context *context, struct ggml_tensor *a,
                                    int64_t columns, int64_t rows, int64_t planes);
struct ggml_tensor *ggml_view_1d(struct ggml_context *context, struct ggml_tensor *a, int64_t count,
                                 size_t offset);
struct ggml_tensor *ggml_view_3d(struct ggml_context *context, struct ggml_tensor *a,
                                 int64_t columns, int64_t rows, int64_t planes, size_t row_stride,
                                 size_t plane_stride, size_t offset);
struct ggml_tensor *ggml_permute(struct ggml_context *context, struct ggml_tensor *a, int axis0,
                                 int axis1, int axis2, int axis3);
typedef void (*ggml_custom1_op)(struct ggml_tensor *result, const struct ggml_tensor *a, int thread,
                                int threads, void *data);
struct ggml_tensor *ggml_map_custom1(struct ggml_context *context, struct ggml_tensor *a,
                                     ggml_custom1_op function, int tasks, void *data);

struct ggml_cgraph *ggml_new_graph_custom(struct ggml_context *context, size_t size,
                                          bool gradients);
void ggml_build_forward_expand(struct ggml_cgraph *graph, struct ggml_tensor *tensor);
int ggml_graph_compute_with_ctx(struct ggml_context *context, struct ggml_cgraph *graph,
                                int threads);

struct ggml_backend *ggml_backend_cpu_init(void);
void ggml_backend_cpu_set_n_threads(struct ggml_backend *backend, int threads);
void ggml_backend_cpu_set_abort_callback(struct ggml_backend *backend, bool (*callback)(void *data),
                                         void *data);
void ggml_backend_free(struct ggml_backend *backend);
int ggml_backend_graph_compute(struct ggml_backend *backend, struct ggml_cgraph *graph);
struct ggml_backend_buffer *ggml_backend_alloc_ctx_tensors(struct ggml_context *context,
                                                           struct ggml_backend *backend);
void ggml_backend_buffer_set_usage(struct ggml_backend_buffer *buffer, int usage);
void ggml_backend_buffer_clear(struct ggml_backend_buffer *buffer, uint8_t value);
size_t ggml_backend_buffer_get_size(struct ggml_backend_buffer *buffer);
void ggml_backend_buffer_free(struct ggml_backend_buffer *buffer);

struct ggml_backend_sched *ggml_backend_sched_new(struct ggml_backend **backends,
                                                  void *buffer_types, int count, size_t graph_size,
                                                  bool parallel, bool offload);
void ggml_backend_sched_free(struct ggml_backend_sched *scheduler);
void ggml_backend_sched_reset(struct ggml_backend_sched *scheduler);
bool ggml_backend_sched_alloc_graph(struct ggml_backend_sched *scheduler,
                                    struct ggml_cgraph *graph);
int ggml_backend_sched_graph_compute(struct ggml_backend_sched *scheduler,
                                     struct ggml_cgraph *graph);
size_t ggml_backend_sched_get_buffer_size(struct ggml_backend_sched *scheduler,
                                          struct ggml_backend *backend);
void ggml_backend_sched_set_eval_callback(struct ggml_backend_sched *scheduler,
                                          bool (*callback)(struct ggml_tensor *tensor, bool asks,
                                                           void *data),
                                          void *data);
