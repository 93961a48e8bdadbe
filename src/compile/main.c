/* The toolbox runs this program, which is all that links LLVM:
 *   macros                              lists those that clang predefines
 *   kernels OPTION...                   describes the kernels of the source on its input
 *   model MODEL FOLDER NUMBER...        writes machine code; the numbers are a struct code_request */
#include "base/file.h"
#include "base/messages.h"
#include "compile/front/front.h"
#include "compile/import/import.h"
#include "compile/job.h"

#include <stdlib.h>
#include <unistd.h>

static void ignore_warning(LLVMDiagnosticInfoRef diagnostic, void *unused)
{
    (void)unused;
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        report("%s", LLVMGetDiagInfoDescription(diagnostic));
}

static thneed_status print_macros(void)
{
    struct bytes macros;
    TRY(list_portable_macros(&macros));
    fwrite(macros.data, 1, macros.size, stdout);
    return THNEED_OK;
}

static thneed_status print_kernels(word_list options)
{
    struct bytes source;
    LLVMModuleRef module;
    TRY(file_take_contents(&memory, dup(STDIN_FILENO), &source));
    TRY(read_portable_source(source, options, &module));
    write_kernels(module, stdout);
    return THNEED_OK;
}

static int finish(thneed_status status)
{
    if (status != THNEED_OK)
        report("error: %s", thneed_last_error());
    return status != THNEED_OK || fflush(stdout) != 0 || ferror(stdout);
}

static int run(size_t count, const char **words)
{
    if (count == 1 && strcmp(*words, "macros") == 0)
        return finish(print_macros());
    if (count >= 1 && strcmp(*words, "kernels") == 0)
        return finish(print_kernels((word_list){words + 1, count - 1, 0}));
    size_t numbers[5] = {NONE};
    for (size_t i = 0; count == 3 + COUNT_OF(numbers) && i < COUNT_OF(numbers); i++)
        numbers[i] = strtoul(words[3 + i], NULL, 10);
    if (numbers[0] < INSTRUCTION_SET_COUNT && numbers[1] < FUSING_COUNT && numbers[4] < PRODUCT_COUNT &&
        strcmp(*words, "model") == 0)
        return !write_machine_code(words[1], words[2],
                                   (struct code_request){(enum instruction_set)numbers[0],
                                                         (enum fusing)numbers[1], numbers[2], numbers[3],
                                                         (enum product)numbers[4]});
    report("thneed-compiler is for thneed to run");
    return 2;
}

int main(int count, char **words)
{
    program_name = "thneed compile";
    progress_join();
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), ignore_warning, NULL);
    builder = LLVMCreateBuilder();
    _Exit(run((size_t)count - 1, (const char **)words + 1));
}
