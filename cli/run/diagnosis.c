#include "cli/run/diagnosis.h"

#include "engine/base/log.h"
#include "engine/base/scope.h"
#include "schemas/wire.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static bool mentions(struct span file, const char *text)
{
    return memmem(file.data, file.size, text, strlen(text)) != NULL;
}

static bool is_static(struct span file, const Elf64_Ehdr *head)
{
    for (size_t i = 0; i < head->e_phnum; i++) {
        Elf64_Phdr segment;
        size_t offset = head->e_phoff + i * sizeof segment;
        if (offset > file.size - sizeof segment)
            return false;
        memcpy(&segment, file.data + offset, sizeof segment);
        if (segment.p_type == PT_INTERP)
            return false;
    }
    return true;
}

static const char *reason_in(struct span file, const struct stat *status)
{
    Elf64_Ehdr head;
    if (file.size < sizeof head || memcmp(file.data, ELFMAG, SELFMAG) != 0)
        return NULL;
    memcpy(&head, file.data, sizeof head);
    if (head.e_ident[EI_CLASS] != ELFCLASS64)
        return "it is a 32-bit program, and cannot load the library";
    if (is_static(file, &head))
        return "it is linked statically, so no library can be preloaded into it; if it has ggml, "
               "link it with `pkg-config --libs graphtap-wrap`";
    if ((status->st_mode & S_ISUID && status->st_uid != getuid()) ||
        (status->st_mode & S_ISGID && status->st_gid != getgid()))
        return "it is set-user-ID or set-group-ID, so the system ignores LD_PRELOAD for it";
    if (mentions(file, "libggml") || mentions(file, "libllama") || mentions(file, "libwhisper"))
        return "it uses ggml, but computed no graph through ggml's shared libraries";
    if (mentions(file, "GGML_ASSERT"))
        return "its ggml is linked into the program, where the calls cannot be hooked; build it "
               "with BUILD_SHARED_LIBS=ON, or link it with `pkg-config --libs graphtap-wrap`";
    if (mentions(file, "N11onnxruntime8OpKernelE") || mentions(file, "N6tflite12ArenaPlannerE"))
        return "its ONNX Runtime or LiteRT is linked into the program, where it is not hooked; use "
               "the shared library";
    if (mentions(file, "libOpenCL"))
        return "it uses OpenCL, but enqueued nothing";
    return NULL;
}

const char *diagnosis_of(const char *path)
{
    struct stat status;
    const char *reason = NULL;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && fstat(fd, &status) == 0) {
        size_t size = (size_t)status.st_size;
        void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
        if (bytes != MAP_FAILED) {
            reason = reason_in((struct span){bytes, size}, &status);
            munmap(bytes, size);
        }
    }
    return reason;
}

void diagnosis_print(const char *name, const char *path)
{
    const char *reason = diagnosis_of(path);
    log_line("nothing was hooked in %s, so no dump was written: %s", name,
             reason ? reason
                    : "neither it nor its children ran anything on a shared library of ggml, "
                      "OpenCL, ONNX Runtime, LiteRT or onert");
}
