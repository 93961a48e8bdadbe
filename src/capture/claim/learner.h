/* What the two halves of learning a claim share. */
#pragma once

#include "capture/claim/claim.h"

enum word_kind {
    WORD_OBJECT,
    WORD_PLACE,
    WORD_SIZE,
    WORD_SCALAR,
    WORD_UPLOAD,
    WORD_RESULT,
    WORD_CHANGE,
    WORD_PART,
    WORD_NUMBER
};

/* What the frames show of one word. */
struct evidence {
    enum word_kind kind;
    bool is_known, varies, source_is_refuted;
    size_t source;          /* the word that last had its latest value, plus one */
    LIST(uint64_t) values;  /* of one that varies, unless it is about bytes */
    index_list occurrences; /* that had them */
    const struct expectation *expected;
};

struct occurrence {
    const struct step *step;
    struct expectation *expected;
};

struct learner {
    struct claim *claim;
    struct arena arena; /* for what the claim does not keep */
    LIST(struct occurrence) occurrences;
    LIST(struct evidence) words;
    index_list numbers, scalars; /* words that vary, and that others may follow */
    uint64_t newest_old_object;  /* of those that the first frame names */
};

#define OR_FAIL(call)                                                                                        \
    do {                                                                                                     \
        if (!(call))                                                                                         \
            return false;                                                                                    \
    } while (0)

/* Gives each word of the occurrences its rule. False if memory ran out. */
bool choose_rules(struct learner *learner);
