/* Runs a target on files without libFuzzer, and prints its verdict on each. */
#include "fuzz.h"

int main(int count, char **paths)
{
    for (int i = 1; i < count; i++) {
        struct mapped_file file;
        CHECK(file_map(paths[i], &file) == THNEED_OK && file.bytes.size > 0);
        LLVMFuzzerTestOneInput(file.bytes.data, file.bytes.size);
        puts(last_verdict == THNEED_OK ? "accepted" : thneed_last_error());
        file_unmap(&file);
    }
    return 0;
}
