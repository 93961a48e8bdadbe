/* The journal: an append-only log of what an app did, written by the shim and read by the distiller of the
 * same version. A torn tail is dropped. Blobs, memory objects, programs, devices and commands each count from
 * 1, in the order of their records, and 0 means none. */
#pragma once

#include "base/table.h"

#define JOURNAL_MAGIC "thneed journal 1"
/* While it is being written, a journal is called OUTPUT.PROCESS with this. */
#define RECORDING_SUFFIX ".recording"
enum { JOURNAL_MAGIC_SIZE = 16, JOURNAL_ALIGNMENT = 8 };

enum record_type {
    RECORD_BLOB = 1, /* bytes, each distinct string once */
    RECORD_START,    /* record_text: the app's name */
    RECORD_DEVICE,
    RECORD_MEMORY,
    RECORD_PROGRAM,
    RECORD_COMMAND,
    RECORD_DATA,
    RECORD_USER_EVENT_SET, /* record_command_id */
    RECORD_REFUSAL,        /* record_text: what cannot be recorded */
    RECORD_END,
    RECORD_GAP,
    RECORD_DIFFERENCE,
    RECORD_STAND_IN, /* record_data, with an earlier frame's bytes for those that were not kept */
    RECORD_HINT,
    RECORD_PORT_MARK,
    RECORD_TYPE_COUNT
};

struct record_header {
    uint64_t type, size, checksum;
};

struct record_text {
    uint64_t blob;
};

struct record_command_id {
    uint64_t command;
};

struct record_device {
    uint64_t platform_name, device_name, driver_version, device_version;
};

struct record_hint {
    uint64_t kind, value;
};

/* Followed by the shape. */
struct record_port_mark {
    uint64_t name, is_output, type;
    uint64_t size, hash; /* of its bytes */
};

struct record_memory {
    uint64_t parent, offset, size, flags;
    uint64_t image_type, channel_order, channel_type, extent[3], row_pitch;
};

enum program_step { PROGRAM_BUILT, PROGRAM_COMPILED, PROGRAM_LINKED };

/* Followed by the ids of the programs that a linked one was made from. */
struct record_program {
    uint64_t step;
    uint64_t kind, code; /* enum unit_kind, and a blob. A source has its headers inlined. */
    uint64_t options;
    uint64_t needs_files; /* it has an #include that could not be followed */
};

enum command_type {
    COMMAND_LAUNCH,
    COMMAND_WRITE,
    COMMAND_READ,
    COMMAND_COPY,
    COMMAND_FILL,
    COMMAND_MARKER,
    COMMAND_BARRIER,
    COMMAND_USER_EVENT,
};

/* How bytes crossed between the host and the device. */
enum crossing {
    CROSSING_CALL,      /* a read, a write, or a map that can only be one of them */
    CROSSING_CREATION,  /* given with the new object */
    CROSSING_MAP,       /* a map for reading and writing, which may have been either or both */
    CROSSING_WRITE_MAP, /* a map for writing, which the host may have looked at */
    CROSSING_SHARED,    /* no call at all: a host pointer, or a map that stays open */
};

struct record_region {
    uint64_t memory, origin[3], extent[3], row_pitch, slice_pitch;
};

enum record_argument_kind {
    RECORDED_MEMORY,
    RECORDED_BYTES,
    RECORDED_LOCAL,
    RECORDED_NULL,
    RECORDED_SAMPLER
};

struct record_argument {
    uint64_t kind;
    uint64_t values[3]; /* a memory object, a blob, a size, nothing, or a sampler's fields */
};

struct record_launch {
    uint64_t program, name, dimensions, offset[3], global[3], local[3];
};

/* Followed by the commands that it waits for, then by a launch's arguments. */
struct record_command {
    uint64_t type, thread;
    uint64_t queue, device; /* these and the next are 0 for what the host did without a queue */
    uint32_t in_order;
    uint32_t marked_frame; /* the number of the one that the app was in, from 1 */
    uint32_t wait_count;
    uint32_t frame_name; /* a blob */
    union {
        struct record_launch launch;
        struct {
            struct record_region source, target;
            uint64_t crossing, pattern;
        };
    };
};

/* The bytes of a read or a write, as the host had them. A later record replaces an earlier. */
struct record_data {
    uint64_t command, blob;
    uint64_t previous; /* what mapped or shared memory held when the shim last looked */
};

/* Up to this size a transfer never has a stand-in, and scalars and sizes may follow the numbers in it. */
enum { SMALL_TRANSFER_SIZE = 32 };

/* What the shim saw, in the frame that is under way. */
struct record_difference {
    uint64_t text;
    uint64_t is_in_bytes; /* those of the next record_data */
};

/* Whole frames that only repeated the ones before, and are left out. */
struct record_gap {
    uint64_t operations;
    uint64_t period; /* they went on as so many before them did; 0 if their order is not known */
};

enum ending { ENDING_ABRUPT, ENDING_EXIT, ENDING_ASKED, ENDING_LIMIT, ENDING_FAILURE, ENDING_REFUSAL };

struct record_end {
    uint64_t ending;
};

/* Beside the journal, the shim sends these to the distiller that follows it. */
enum {
    MESSAGE_CUT_SHORT = 'c',
    MESSAGE_NAME_TAKEN = 'n',
    MESSAGE_WATCHING = 'w', /* all since the window fits it, and so does what follows unless this comes: */
    MESSAGE_DIFFERENCE = 'd',
};

/* The distiller has enough: so many frames of so many operations, which are counted from the app's first. A
 * length of 0 ends the recording. */
struct frame_window {
    uint64_t first, length, count;
    uint32_t is_unordered; /* entry points take turns by no rule, so the length only measures the window */
    uint32_t sizes_vary;   /* a command's sizes follow a number */
};

#define DEFAULT_JOURNAL_LIMIT ((uint64_t)16 << 30)

/* A journal never takes more of its disk than it leaves free. How large it can get so, and under its limit.
 */
uint64_t journal_room(int descriptor, uint64_t size, uint64_t limit);

/* Writing. The first failure sticks, and later calls do nothing. */

struct journal_writer {
    int descriptor;
    uint64_t device, inode; /* to notice an app that closes our descriptor and reuses its number */
    uint64_t size, limit;
    int error; /* an errno value, or one of those below */
    struct arena arena;
    LIST(struct digest) blobs;
    struct table blob_by_digest;
    size_t buffered;
    uint8_t buffer[64 * 1024];
};

enum { JOURNAL_FULL = -1, JOURNAL_CROWDS_DISK = -2 };

void journal_create(struct journal_writer *writer, const char *path, uint64_t limit);
void journal_append(struct journal_writer *writer, enum record_type type, const void *payload, size_t size);
uint64_t journal_add_blob(struct journal_writer *writer, struct bytes bytes);
bool journal_is_half_full(const struct journal_writer *writer);
void journal_flush(struct journal_writer *writer);
/* Says how it ended, even past the limit, and closes the file. */
void journal_close(struct journal_writer *writer, enum ending ending);

/* Reading */

struct record {
    enum record_type type;
    struct bytes payload;
};

/* Sets the position of the first record. */
THNEED_CHECKED thneed_status journal_open(struct bytes journal, size_t *position);
/* False at the end, or at a torn or damaged record. */
bool journal_next(struct bytes journal, size_t *position, struct record *record);
/* After journal_next has given false: fails for damage, which is not what an interrupted writer leaves. */
THNEED_CHECKED thneed_status journal_check_tail(struct bytes journal, size_t position);
