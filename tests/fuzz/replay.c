/* Runs files through a fuzzer's target, for builds without libFuzzer. Prints how many. */
#include "engine/base/heap.h"
#include "engine/base/scope.h"
#include "tests/fuzz/fuzz.h"

#include <sys/stat.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct stat status;
        AUTO_FCLOSE FILE *file = fopen(argv[i], "re");
        if (!file || fstat(fileno(file), &status) < 0) {
            perror(argv[i]);
            return 1;
        }
        AUTO_FREE uint8_t *data = heap_new((size_t)status.st_size, 1);
        LLVMFuzzerTestOneInput(data, fread(data, 1, (size_t)status.st_size, file));
    }
    printf("%d\n", argc - 1);
    return 0;
}
