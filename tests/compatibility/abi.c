/* The ABI of libthneed.so.0 as it has been published. This compiles and links for as long as thneed.h and the
 * library keep to it. Add what a release adds; never change a line. */
#include <thneed.h>

#define SAME_TYPE(expression, ...) __builtin_types_compatible_p(__typeof__(expression), __VA_ARGS__)
#define VALUE(name, value) _Static_assert((name) == (value), #name)
#define TYPE(name, ...) _Static_assert(__builtin_types_compatible_p(name, __VA_ARGS__), #name)
/* Against the copy of the struct that is frozen here, so that it holds on every architecture. */
#define FIELD(type, name)                                                                                    \
    _Static_assert(offsetof(thneed_##type, name) == offsetof(struct type, name) &&                           \
                       SAME_TYPE(&((thneed_##type *)0)->name, __typeof__(&((struct type *)0)->name)),        \
                   #name)
#define FUNCTION(result, name, ...)                                                                          \
    _Static_assert(SAME_TYPE(name, result(__VA_ARGS__)), #name);                                             \
    result (*const use_##name)(__VA_ARGS__) = name

VALUE(sizeof(thneed_status), sizeof(int));
VALUE(THNEED_OK, 0);
VALUE(THNEED_ERROR_USAGE, 1);
VALUE(THNEED_ERROR_IO, 2);
VALUE(THNEED_ERROR_FORMAT, 3);
VALUE(THNEED_ERROR_UNSUPPORTED, 4);
VALUE(THNEED_ERROR_MEMORY, 5);
VALUE(THNEED_ERROR_DEVICE, 6);

VALUE(sizeof(thneed_type), sizeof(int));
VALUE(THNEED_TYPE_UNKNOWN, 0);
VALUE(THNEED_TYPE_INT8, 1);
VALUE(THNEED_TYPE_UINT8, 2);
VALUE(THNEED_TYPE_INT16, 3);
VALUE(THNEED_TYPE_UINT16, 4);
VALUE(THNEED_TYPE_INT32, 5);
VALUE(THNEED_TYPE_UINT32, 6);
VALUE(THNEED_TYPE_INT64, 7);
VALUE(THNEED_TYPE_UINT64, 8);
VALUE(THNEED_TYPE_FLOAT16, 9);
VALUE(THNEED_TYPE_FLOAT32, 10);
VALUE(THNEED_TYPE_FLOAT64, 11);

VALUE(sizeof(thneed_report_format), sizeof(int));
VALUE(THNEED_REPORT_TEXT, 0);
VALUE(THNEED_REPORT_JSON, 1);

TYPE(thneed_log_callback, void(void *, const char *));
TYPE(thneed_observer, void(void *, thneed_session *, const thneed_launch *));

struct port {
    const char *name;
    size_t size;
    thneed_type type;
    size_t rank;
    const size_t *shape;
    size_t stage;
    bool optional;
    bool fed_back;
    bool prompted;
    bool has_length;
    const char *alias;
};
FIELD(port, name);
FIELD(port, size);
FIELD(port, type);
FIELD(port, rank);
FIELD(port, shape);
FIELD(port, stage);
FIELD(port, optional);
FIELD(port, fed_back);
FIELD(port, prompted);
FIELD(port, has_length);
FIELD(port, alias);

struct session_options {
    size_t struct_size;
    const char *device;
    bool close_loops;
    thneed_log_callback *log;
    void *log_data;
    struct _cl_command_queue *queue;
    struct _cl_context *context;
    struct _cl_device_id *device_id;
    bool trust_weights;
    const char *dump_folder;
    bool no_dump;
    size_t threads;
};
FIELD(session_options, struct_size);
FIELD(session_options, device);
FIELD(session_options, close_loops);
FIELD(session_options, log);
FIELD(session_options, log_data);
FIELD(session_options, queue);
FIELD(session_options, context);
FIELD(session_options, device_id);
FIELD(session_options, trust_weights);
FIELD(session_options, dump_folder);
FIELD(session_options, no_dump);
FIELD(session_options, threads);

struct launch {
    size_t number;
    size_t frame;
    const char *kernel;
    size_t dimensions;
    const size_t *global_size, *local_size;
    size_t argument_count;
    const size_t *tensor_sizes;
    const char *const *arguments;
};
FIELD(launch, number);
FIELD(launch, frame);
FIELD(launch, kernel);
FIELD(launch, dimensions);
FIELD(launch, global_size);
FIELD(launch, local_size);
FIELD(launch, argument_count);
FIELD(launch, tensor_sizes);
FIELD(launch, arguments);

FUNCTION(void, thneed_free, void *);
FUNCTION(const char *, thneed_last_error, void);
FUNCTION(const char *, thneed_last_memory_report, void);
FUNCTION(thneed_status, thneed_model_load, const char *, thneed_model **);
FUNCTION(thneed_status, thneed_model_load_copy, const char *, thneed_model **);
FUNCTION(thneed_status, thneed_model_load_memory, const void *, size_t, thneed_model **);
FUNCTION(void, thneed_model_destroy, thneed_model *);
FUNCTION(const thneed_port *, thneed_model_input, const thneed_model *, size_t);
FUNCTION(const thneed_port *, thneed_model_output, const thneed_model *, size_t);
FUNCTION(size_t, thneed_model_stage_count, const thneed_model *);
FUNCTION(const char *, thneed_model_host_step, const thneed_model *, size_t);
FUNCTION(const char *, thneed_model_warning, const thneed_model *, size_t);
FUNCTION(const char *, thneed_type_name, thneed_type);
FUNCTION(size_t, thneed_type_size, thneed_type);
FUNCTION(thneed_status, thneed_session_create, const thneed_model *, const thneed_session_options *,
         thneed_session **);
FUNCTION(void, thneed_session_destroy, thneed_session *);
FUNCTION(struct _cl_context *, thneed_session_context, const thneed_session *);
FUNCTION(struct _cl_command_queue *, thneed_session_queue, const thneed_session *);
FUNCTION(thneed_status, thneed_session_set_input, thneed_session *, const char *, const void *, size_t);
FUNCTION(thneed_status, thneed_session_set_output, thneed_session *, const char *, void *, size_t);
FUNCTION(thneed_status, thneed_session_bind_input, thneed_session *, const char *, struct _cl_mem *);
FUNCTION(thneed_status, thneed_session_bind_output, thneed_session *, const char *, struct _cl_mem *);
FUNCTION(thneed_status, thneed_session_run, thneed_session *);
FUNCTION(thneed_status, thneed_session_run_stage, thneed_session *, size_t);
FUNCTION(thneed_status, thneed_session_enqueue, thneed_session *, size_t, struct _cl_event *const *,
         struct _cl_event **);
FUNCTION(thneed_status, thneed_session_finish, thneed_session *);
FUNCTION(thneed_status, thneed_session_reset, thneed_session *);
FUNCTION(thneed_status, thneed_session_save_state, thneed_session *, void **, size_t *);
FUNCTION(thneed_status, thneed_session_restore_state, thneed_session *, const void *, size_t);
FUNCTION(thneed_status, thneed_session_release_memory, thneed_session *);
FUNCTION(thneed_status, thneed_session_allocate_memory, thneed_session *);
FUNCTION(thneed_status, thneed_session_set_observer, thneed_session *, thneed_observer *, void *);
FUNCTION(thneed_status, thneed_session_read_tensor, thneed_session *, size_t, void *, size_t);
FUNCTION(thneed_status, thneed_model_memory_report, const thneed_model *, thneed_report_format, char **);
FUNCTION(thneed_status, thneed_session_memory_report, const thneed_session *, thneed_report_format, char **);
FUNCTION(const char *, thneed_model_entry, const thneed_model *, size_t);
FUNCTION(thneed_status, thneed_session_select, thneed_session *, const char *);
FUNCTION(size_t, thneed_session_input_length, const thneed_session *, const char *);
FUNCTION(size_t, thneed_session_output_length, const thneed_session *, const char *);

int main(void)
{
    return 0;
}
