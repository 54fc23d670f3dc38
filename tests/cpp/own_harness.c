/* A harness with a check of its own, in two processes of several threads each. Every third case fails. */

#include <pthread.h>
#include <sys/wait.h>

#include "closeup.h"

enum { THREADS = 4, CASES = 6, ROWS = 4, COLUMNS = 8 };

static int is_child;

static int run_case(long thread, int nth) {
    float expected[ROWS * COLUMNS], actual[ROWS * COLUMNS];
    double errors = 0, signal = 0;
    for (int at = 0; at < ROWS * COLUMNS; ++at) expected[at] = (float)(closeup_seed(1) + (uint32_t)at);
    closeup_shake(CLOSEUP_F32, expected, ROWS * COLUMNS);
    for (int at = 0; at < ROWS * COLUMNS; ++at) {
        actual[at] = nth % 3 ? expected[at] : expected[at] * 1.5f;
        errors += (actual[at] - expected[at]) * (actual[at] - expected[at]);
        signal += expected[at] * expected[at];
    }

    char name[64];
    snprintf(name, sizeof name, "scale(\"%d\",\t%ld)", is_child, thread);
    const int64_t shape[] = {ROWS, COLUMNS};
    const closeup_tensor out = closeup_view(CLOSEUP_F32, actual, 2, shape, NULL);
    const closeup_tensor reference = closeup_view(CLOSEUP_F32, expected, 2, shape, NULL);
    const int passed = errors / signal <= 1e-7;
    CLOSEUP_RECORD(name, passed, out, reference, "--rule none --max-nmse %g", 1e-7);
    return passed;
}

static void *run_thread(void *thread) {
    int passed = 1;
    for (int nth = 0; nth < CASES; ++nth) passed &= run_case((long)(intptr_t)thread, nth);
    return (void *)(intptr_t)passed;
}

/* With a path, it only saves a transposed matrix there. */
int main(int count, char **arguments) {
    if (count > 1) {
        const int16_t values[] = {1, 2, 3, 4, 5, 6};
        const int64_t shape[] = {3, 2}, strides[] = {1, 3};
        return !closeup_save(arguments[1], closeup_view(CLOSEUP_I16, values, 2, shape, strides));
    }
    is_child = fork() == 0;
    pthread_t threads[THREADS];
    for (intptr_t nth = 0; nth < THREADS; ++nth) pthread_create(&threads[nth], NULL, run_thread, (void *)nth);
    int passed = 1;
    for (int nth = 0; nth < THREADS; ++nth) {
        void *result;
        pthread_join(threads[nth], &result);
        passed &= result != NULL;
    }
    wait(NULL);
    return !passed;
}
