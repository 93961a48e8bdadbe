#include "cli/flags.h"

#include "base/messages.h"
#include "base/number.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_LONG_CODE = 256, HELP_WIDTH = 108 };

static const char *command_name;

void fail_usage(const char *format, ...)
{
    char problem[1024];
    FORMAT_INTO(problem, format);
    report("%s; see %s --help", problem, command_name ? command_name : program_name);
    _exit(EXIT_USAGE);
}

static bool has_letter(const struct flag *flag)
{
    return flag->spelling[1] != '-';
}

static void print_flag(const struct flag *flag, int help_column)
{
    int column = printf("  %s%s", has_letter(flag) ? "" : "    ", flag->spelling);
    for (const char *rest = flag->help; *rest; column = 0) {
        int length = (int)strlen(rest);
        while (length > HELP_WIDTH - help_column || (rest[length] && rest[length] != ' '))
            length--;
        printf("%*s%.*s\n", help_column - column, "", length, rest);
        rest += length + (rest[length] == ' ');
    }
}

static _Noreturn void exit_with_help(const struct usage *usage)
{
    printf("Usage: %s %s\n\n%s\n\n", command_name, usage->form, usage->description);
    size_t column = 0;
    for (const struct flag *flag = usage->flags; flag->spelling; flag++)
        column = max_size(column, strlen(flag->spelling) + (has_letter(flag) ? 4 : 8));
    for (const struct flag *flag = usage->flags; flag->spelling; flag++)
        if (flag->help)
            print_flag(flag, (int)column);
    print_flag(&(struct flag){"-h, --help", .help = "show this help"}, (int)column);
    _exit(printf("\nExample: %s %s\n", command_name, usage->example) < 0 || fflush(stdout) != 0);
}

static bool parse_number(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return end != text && !*end && isfinite(*number) && *number >= 0;
}

static void take_flag(struct arena *arena, const struct flag *flag, const char *name)
{
    if (flag->is_set)
        *flag->is_set = true;
    else if (flag->text)
        *flag->text = optarg;
    else if (flag->texts)
        *APPEND(arena, *flag->texts) = optarg;
    else if (flag->count && (!parse_count(optarg, flag->count) || *flag->count == 0))
        fail_usage("--%s is \"%s\", expected a whole number from 1", name, optarg);
    else if (flag->index && !parse_count(optarg, flag->index))
        fail_usage("--%s is \"%s\", expected a whole number from 0", name, optarg);
    else if (flag->number && !parse_number(optarg, flag->number))
        fail_usage("--%s is \"%s\", expected a number that is not negative", name, optarg);
}

word_list read_command_line(struct arena *arena, const char *command, const struct usage *usage, int count,
                            char **words)
{
    command_name = words[0] = arena_format(arena, "%s", command); /* also for getopt's own messages */
    LIST(struct option) known = {0};
    const char *letters = usage->stops_at_operand ? "+h" : "h";
    for (const struct flag *flag = usage->flags; flag->spelling; flag++) {
        const char *name = strstr(flag->spelling, "--") + 2;
        *APPEND(arena, known) = (struct option){
            arena_copy(arena, name, strcspn(name, " ")), flag->is_set ? no_argument : required_argument, NULL,
            has_letter(flag) ? flag->spelling[1] : FIRST_LONG_CODE + (int)(flag - usage->flags)};
        if (has_letter(flag))
            letters = arena_format(arena, "%s%c%s", letters, flag->spelling[1], flag->is_set ? "" : ":");
    }
    *APPEND(arena, known) = (struct option){"help", no_argument, NULL, 'h'};
    APPEND(arena, known);
    for (int code; (code = getopt_long(count, words, letters, known.items, NULL)) != -1;) {
        if (code == 'h')
            exit_with_help(usage);
        if (code == '?')
            _exit(EXIT_USAGE);
        size_t index = 0;
        while (known.items[index].val != code)
            index++;
        take_flag(arena, &usage->flags[index], known.items[index].name);
    }
    word_list operands = {(const char **)words + optind, (size_t)(count - optind), 0};
    if (operands.count < usage->min_operands || operands.count > usage->max_operands)
        fail_usage("expected %s", usage->expected);
    return operands;
}
