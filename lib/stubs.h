/* Exported functions that hand a call on untouched: every argument, and the return address too,
 * on which the meaning of dlsym()'s RTLD_NEXT and RTLD_DEFAULT depends. C cannot promise that.
 *
 * A stub jumps through its gate's `target`. That starts at code which saves the arguments, asks
 * `choose` where to go, and goes there. */
#pragma once

struct gate {
    _Atomic(void *) target;
    /* `arguments` are the first six. It may set `target`, and is then not asked again. */
    void *(*choose)(struct gate *gate, const void *caller, void *const *arguments);
};

#if defined(__x86_64__)
#define STUB_CODE(name, gate) "lea " gate "(%rip), %r11\n jmp *(%r11)\n"
#define STUB_ENTRY "endbr64\n"
#define STUB_ASKING_CODE                                                     \
    "sub $56, %rsp\n .cfi_adjust_cfa_offset 56\n"                            \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n mov %rdx, 16(%rsp)\n"            \
    "mov %rcx, 24(%rsp)\n mov %r8, 32(%rsp)\n mov %r9, 40(%rsp)\n"           \
    "mov %r11, %rdi\n mov 56(%rsp), %rsi\n mov %rsp, %rdx\n call *8(%r11)\n" \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n mov 16(%rsp), %rdx\n"            \
    "mov 24(%rsp), %rcx\n mov 32(%rsp), %r8\n mov 40(%rsp), %r9\n"           \
    "add $56, %rsp\n .cfi_adjust_cfa_offset -56\n jmp *%rax\n"
#elif defined(__aarch64__)
#define STUB_CODE(name, gate) \
    "adrp x17, " gate "\n add x17, x17, :lo12:" gate "\n ldar x16, [x17]\n br x16\n"
#define STUB_ENTRY "hint 34\n" /* bti c */
#define STUB_ASKING_CODE                                                                          \
    "stp x29, x30, [sp, -80]!\n .cfi_adjust_cfa_offset 80\n .cfi_rel_offset x29, 0\n"             \
    ".cfi_rel_offset x30, 8\n mov x29, sp\n"                                                      \
    "stp x0, x1, [sp, 16]\n stp x2, x3, [sp, 32]\n stp x4, x5, [sp, 48]\n stp x6, x7, [sp, 64]\n" \
    "mov x0, x17\n mov x1, x30\n add x2, sp, 16\n ldr x16, [x17, 8]\n blr x16\n mov x16, x0\n"    \
    "ldp x0, x1, [sp, 16]\n ldp x2, x3, [sp, 32]\n ldp x4, x5, [sp, 48]\n ldp x6, x7, [sp, 64]\n" \
    "ldp x29, x30, [sp], 80\n .cfi_adjust_cfa_offset -80\n .cfi_restore x29\n .cfi_restore x30\n" \
    "br x16\n"
#endif

#ifdef STUB_CODE
#define HAS_STUBS 1

#if defined(__CET__) || defined(__ARM_FEATURE_BTI_DEFAULT)
#define STUB_LANDING STUB_ENTRY
#else
#define STUB_LANDING ""
#endif

#define STUB_FUNCTION(name, code)                                                                  \
    __asm__(".pushsection .text\n .p2align 4\n .globl " name "\n .type " name ", %function\n" name \
            ":\n .cfi_startproc\n" STUB_LANDING code ".cfi_endproc\n .size " name ", .-" name      \
            "\n .popsection")

/* Exports `name`. `gate` is the name of a global that is marked STUB_GATE. */
#define STUB(name, gate) STUB_FUNCTION(#name, STUB_CODE(#name, #gate))
#define STUB_GATE __attribute__((used, visibility("hidden")))

/* Every gate's first target. */
extern char stub_ask[] __attribute__((visibility("hidden")));
#endif
