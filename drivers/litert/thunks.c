#include "drivers/litert/thunks.h"

#include "lib/lock.h"
#include "lib/symbols.h"

/* Their numbers are written in octal. */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0)       \
    EIGHT(X, n##1)       \
    EIGHT(X, n##2) EIGHT(X, n##3) EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_THUNK(X) \
    SIXTY_FOUR(X, 00) \
    SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05)
enum { THUNKS = 6 * 64 };

static struct {
    void *original;
    thunk_handler handler;
} targets[THUNKS];

#define DEFINE(number)                                                     \
    static uintptr_t thunk_##number(void *a, void *b, void *c)             \
    {                                                                      \
        return targets[number].handler(a, b, c, targets[number].original); \
    }
EACH_THUNK(DEFINE)

/* A table of addresses would have to be relocated in every process. */
static void *thunk_at(size_t index)
{
#define CASE(number) index == (number) ? (void *)thunk_##number:
    return EACH_THUNK(CASE) NULL;
}

void *thunk_for(void *original, thunk_handler handler)
{
    static struct lock lock;
    if (symbols_is_ours(original))
        return original;
    lock_take(&lock);
    size_t index = 0;
    while (index < THUNKS && targets[index].original &&
           (targets[index].original != original || targets[index].handler != handler))
        index++;
    if (index < THUNKS) {
        targets[index].handler = handler;
        targets[index].original = original;
    }
    lock_release(&lock);
    return thunk_at(index);
}
