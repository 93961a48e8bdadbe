/* The options that a program is built with. */
#pragma once

#include "graph/model.h"

/* Those that its first unit is compiled with. Never NULL. */
const char *program_source_options(const struct program *program);
/* Those of any unit, or of the link. */
bool program_options_mention(const struct program *program, const char *word);

/* As drivers do it: at spaces outside double quotes. */
word_list split_options(struct arena *arena, const char *options);
/* One word for each option, as a compiler gets it: "-DNAME=a b". */
word_list read_options(struct arena *arena, const char *options);
/* Whether the options let the compiler reorder or approximate arithmetic. */
bool relaxes_arithmetic(const char *options);
/* Of the options, only these reach clang, so a model cannot make that touch files. */
bool changes_meaning(const char *option);
