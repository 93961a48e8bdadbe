/* A model claims that the app does the same in every frame. Here that claim is learned from the recorded
 * frames, in a form that is cheap enough to check for as long as the app runs. It may be stricter than the
 * model: a step that breaks it only has the app recorded again, and the distiller judges. */
#pragma once

#include "graph/variation.h"
#include "serialize/journal/journal.h"

/* Steps: commands, reduced to the words that may differ between two that are otherwise alike. */

enum step_kind {
    STEP_OPERATION, /* a launch, a copy or a fill */
    STEP_WRITE,
    STEP_READ,
};

/* A transfer's last words. Each is 0 until its bytes were looked at. */
enum {
    DATA_DIGEST,
    DATA_CHANGE,  /* whether the host changed mapped or shared memory */
    DATA_PART,    /* where an earlier read had an upload's bytes */
    DATA_NUMBERS, /* the 32-bit words of a small transfer, each with NUMBER_MARK */
    DATA_WORDS = DATA_NUMBERS + SMALL_TRANSFER_SIZE / sizeof(uint32_t)
};
enum { UNCHANGED = 1, CHANGED, NO_PART = 1, PIECED_TOGETHER };

#define NUMBER_MARK ((uint64_t)1 << 32)

struct step {
    uint64_t shape; /* a hash of all else: the kernel, the work-group, the formats */
    uint64_t thread;
    uint64_t operations_before, living_objects;
    uint64_t blob; /* a transfer's bytes, if the journal has them */
    uint16_t kind;
    bool is_shared; /* a look at a host pointer or an open map, which has no fixed place among the others */
    uint16_t object_count, value_count;
    /* For each object its root's serial number and the place in it, then the command's size, and then the
     * scalars or the data words */
    uint64_t words[];
};

static inline size_t step_word_count(const struct step *step)
{
    return 2 * (size_t)step->object_count + step->value_count;
}

static inline uint64_t step_extent(const struct step *step)
{
    return step->words[2 * (size_t)step->object_count];
}

static inline size_t step_size(const struct step *step)
{
    return sizeof *step + step_word_count(step) * sizeof *step->words;
}

/* Far quicker than hash_number, which counts where it runs for each argument of each launch. */
static inline uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

/* The latest steps. Positions count bytes since the first ever, so they hold when old steps are dropped. */
struct history {
    uint8_t *bytes;
    size_t start, end, capacity;
};

/* Room for a step at the end, which stays outside until it is added. NULL if memory ran out. */
struct step *history_reserve(struct history *history, size_t word_count);

static inline struct step *history_at(const struct history *history, size_t position)
{
    return position >= history->start && position < history->end
               ? (struct step *)(history->bytes + position - history->start)
               : NULL;
}

/* The claim */

enum rule_kind {
    RULE_CONSTANT,
    RULE_FREE,
    RULE_SAME_AS, /* another word, as it last was */
    RULE_CYCLE,
    RULE_ONE_OF, /* the values that were seen, or a newer object */
    RULE_FORMULA,
    RULE_WITHIN, /* the sizes that were seen */
};

/* A word that follows another, or counts its own steps. */
struct relation {
    struct formula formula;
    size_t source;        /* NONE for a counter */
    uint64_t count, base; /* the formula gives what the word has more than the base */
    size_t size;
};

struct rule {
    enum rule_kind kind;
    bool is_source; /* of a RULE_SAME_AS */
    uint64_t last;  /* the word's value */
    union {
        size_t source;
        uint64_t newer_than;
        struct relation *relation;
        struct {
            uint64_t low, high;
        };
        struct {
            const uint64_t *cycle;
            uint32_t period, next;
        };
    };
};

/* A step as the frames have it. */
struct expectation {
    uint64_t shape;
    size_t first_rule, rule_count;
    uint64_t constant_words; /* a flag for each of the first words that has no other rule */
    uint64_t *constants;     /* their values, close together for speed */
    bool is_read;
    LIST(struct expectation *) next; /* in one thread */
    uint64_t blob, blob_digest;      /* the last bytes that were kept */
};

enum { FOLLOWED_THREADS = 256 };

struct claim {
    struct arena arena;
    struct rule *rules;
    struct table seen; /* rule and value, for RULE_ONE_OF */
    struct expectation thread_start;
    LIST(struct expectation *) expectations;
    struct table by_key;
    struct thread_place {
        uint64_t thread;
        struct expectation *last;
        uint64_t last_operation; /* its key, while learning */
        bool has_transferred;    /* since then */
    } threads[FOLLOWED_THREADS]; /* the latest first */
    size_t lap;                  /* frames after which all cycles have come round, or 1 if that takes long */
    bool accumulates;            /* each frame leaves objects behind, as loading does */
    bool has_parts, has_pieces;
    bool is_unordered, sizes_vary;
    uint64_t state; /* of an unordered claim: a hash of the threads' places, unless they are at rest, and of
                       the cycles' */
};

/* The claim must be zeroed. Sets *end to where the history goes on. False if memory ran out, or the history
 * no longer has two of the frames. Free the claim's arena in any case. */
bool claim_learn(struct claim *claim, const struct history *history, struct frame_window window, size_t *end);

/* A new thread takes the place of the one that has been quiet for longest. */
struct thread_place *claim_thread(struct claim *claim, uint64_t thread);
/* NULL if the step breaks the claim. Its data words are left out. */
struct expectation *claim_find(struct claim *claim, const struct step *step);
void claim_advance(struct claim *claim, struct expectation *found, const struct step *step);

static inline struct rule *data_rules(const struct claim *claim, const struct expectation *transfer)
{
    return &claim->rules[transfer->first_rule + transfer->rule_count - DATA_WORDS];
}

/* Whether a transfer's data words hold the claim. */
bool claim_takes_data(struct claim *claim, const struct expectation *transfer, const uint64_t *words);

/* Shared steps are told apart by their object if that lasts, and else by their shape alone. */
static inline uint64_t shared_key(const struct step *step, bool by_object)
{
    return mix(mix(mix(step->shape, step_extent(step)), by_object ? step->words[0] : 0),
               by_object ? step->words[1] : 0);
}
