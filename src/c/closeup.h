/* closeup.h hands the tensors of C and C++ tests to closeup. `closeup header` prints it.
 *
 *     #include <gtest/gtest.h>
 *     #include "closeup.h"
 *
 *     std::mt19937 generator(closeup::seed());  // optional: lets closeup choose the seed
 *     closeup::shake(input);                    // optional: lets `closeup flaky` move the input a little
 *     EXPECT_CLOSE(closeup::view(out, {m, n}, {stride, 1}), reference, atol, rtol);
 *
 * A harness with a comparison of its own reports its verdict, and says in closeup's flags what it checked:
 *
 *     CLOSEUP_RECORD(name, nmse <= 1e-7, actual, expected, "--rule none --max-nmse %g", 1e-7);
 *
 * Then run `closeup capture -- ./test`. Outside closeup, nothing is recorded. Later releases of closeup keep
 * working with this copy. It needs C99 or C++11, GCC or Clang, and a POSIX system.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef CLOSEUP_H
#define CLOSEUP_H

#include <poll.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* ---- Tensors ---- */

/* 4-bit elements come two to a byte, the low half first. */
typedef enum {
    CLOSEUP_F64, CLOSEUP_F32, CLOSEUP_F16, CLOSEUP_BF16, CLOSEUP_C128, CLOSEUP_C64,
    CLOSEUP_F8E4M3, CLOSEUP_F8E5M2, CLOSEUP_F8E4M3FNUZ, CLOSEUP_F8E5M2FNUZ, CLOSEUP_E8M0, CLOSEUP_F4E2M1,
    CLOSEUP_I64, CLOSEUP_I32, CLOSEUP_I16, CLOSEUP_I8, CLOSEUP_I4,
    CLOSEUP_U64, CLOSEUP_U32, CLOSEUP_U16, CLOSEUP_U8, CLOSEUP_U4, CLOSEUP_BOOL
} closeup_dtype;

enum { CLOSEUP_MAX_RANK = 16 };

typedef struct {
    const void *data;
    closeup_dtype dtype;
    int rank;
    int64_t shape[CLOSEUP_MAX_RANK];
    int64_t strides[CLOSEUP_MAX_RANK];
} closeup_tensor;

/* Strides count elements. Without any, the elements lie in C order. */
static inline closeup_tensor closeup_view(closeup_dtype dtype, const void *data, int rank, const int64_t *shape,
                                          const int64_t *strides) {
    closeup_tensor tensor = {data, dtype, rank, {0}, {0}};
    int64_t dense_stride = 1;
    if (rank < 0 || rank > CLOSEUP_MAX_RANK) {
        fprintf(stderr, "closeup.h: a view has %d axes, and the limit is %d\n", rank, CLOSEUP_MAX_RANK);
        abort();
    }
    for (int axis = rank - 1; axis >= 0; --axis) {
        tensor.shape[axis] = shape[axis];
        tensor.strides[axis] = strides ? strides[axis] : dense_stride;
        dense_stride *= shape[axis];
    }
    return tensor;
}

/* Names that end in an underscore are this file's own. */

typedef struct {
    const char *name;
    const char *numpy_code;
    int bits;
    /* Of a float, or of each part of a complex number. */
    int exponent_bits;
    int fraction_bits;
} closeup_type_;

static inline const closeup_type_ *closeup_type_of_(closeup_dtype dtype) {
    static const closeup_type_ types[] = {
        {"f64", "f8", 64, 11, 52},     {"f32", "f4", 32, 8, 23},      {"f16", "f2", 16, 5, 10},
        {"bf16", "V2", 16, 8, 7},      {"c128", "c16", 128, 11, 52},  {"c64", "c8", 64, 8, 23},
        {"f8e4m3", "V1", 8, 4, 3},     {"f8e5m2", "f1", 8, 5, 2},     {"f8e4m3fnuz", "V1", 8, 4, 3},
        {"f8e5m2fnuz", "V1", 8, 5, 2}, {"e8m0", "V1", 8, 8, 0},       {"f4e2m1", "V1", 4, 2, 1},
        {"i64", "i8", 64, 0, 0},       {"i32", "i4", 32, 0, 0},       {"i16", "i2", 16, 0, 0},
        {"i8", "i1", 8, 0, 0},         {"i4", "V1", 4, 0, 0},         {"u64", "u8", 64, 0, 0},
        {"u32", "u4", 32, 0, 0},       {"u16", "u2", 16, 0, 0},       {"u8", "u1", 8, 0, 0},
        {"u4", "V1", 4, 0, 0},         {"bool", "b1", 8, 0, 0}};
    return &types[dtype];
}

static inline int64_t closeup_count_(const closeup_tensor *tensor) {
    int64_t count = 1;
    for (int axis = 0; axis < tensor->rank; ++axis) count *= tensor->shape[axis];
    return count;
}

/* Where the element lies that is the nth in C order. */
static inline int64_t closeup_offset_(const closeup_tensor *tensor, int64_t nth) {
    int64_t offset = 0;
    for (int axis = tensor->rank - 1; axis > 0; --axis) {
        offset += nth % tensor->shape[axis] * tensor->strides[axis];
        nth /= tensor->shape[axis];
    }
    return offset + nth * tensor->strides[0];
}

static inline uint64_t closeup_load_(const void *data, int64_t offset, int bits) {
    const unsigned char *bytes = (const unsigned char *)data;
    uint16_t half;
    uint32_t word;
    uint64_t wide;
    switch (bits) {
    case 4: return (uint64_t)(bytes[offset >> 1] >> 4 * (offset & 1) & 0xf);
    case 8: return bytes[offset];
    case 16: memcpy(&half, bytes + 2 * offset, sizeof half); return half;
    case 32: memcpy(&word, bytes + 4 * offset, sizeof word); return word;
    default: memcpy(&wide, bytes + 8 * offset, sizeof wide); return wide;
    }
}

static inline void closeup_store_(void *data, int64_t offset, int bits, uint64_t wide) {
    const uint16_t half = (uint16_t)wide;
    const uint32_t word = (uint32_t)wide;
    const void *value = bits == 16 ? (const void *)&half : bits == 32 ? (const void *)&word : (const void *)&wide;
    memcpy((char *)data + offset * (bits / 8), value, (size_t)bits / 8);
}

/* A flat tensor takes the other side's shape, if it has as many elements. */
static inline void closeup_borrow_shape_(closeup_tensor *flat, const closeup_tensor *other) {
    if (flat->rank == 1 && flat->shape[0] == closeup_count_(other)) {
        const int64_t stride = flat->strides[0];
        *flat = closeup_view(flat->dtype, flat->data, other->rank, other->shape, NULL);
        for (int axis = 0; axis < flat->rank; ++axis) flat->strides[axis] *= stride;
    }
}

/* In C order, with a byte for each 4-bit element. */
static inline void closeup_write_elements_(FILE *file, const closeup_tensor *tensor) {
    const int bits = closeup_type_of_(tensor->dtype)->bits;
    const int last = tensor->rank - 1;
    const int64_t count = closeup_count_(tensor);
    const int64_t run = bits >= 8 && last >= 0 && tensor->strides[last] == 1 ? tensor->shape[last] : 1;
    for (int64_t nth = 0; nth < count; nth += run) {
        const int64_t offset = closeup_offset_(tensor, nth);
        if (bits == 4) {
            fputc((int)closeup_load_(tensor->data, offset, bits), file);
        } else {
            fwrite((const char *)tensor->data + offset * (bits / 8), (size_t)bits / 8, (size_t)run, file);
        }
    }
}

/* Says whether everything was written. */
static inline int closeup_close_(FILE *file) {
    const int has_failed = ferror(file);
    return fclose(file) == 0 && !has_failed;
}

/* Writes a .npy file, with or without closeup: for the layers of a model, or on a device. Gives 0 on failure. */
static inline int closeup_save(const char *path, closeup_tensor tensor) {
    /* The header's length is fixed, which aligns the data. Its two bytes are the last of these. */
    static const char start[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, '\xf6', 1};
    const int header_bytes = 0x1f6;
    const char order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
    FILE *file = fopen(path, "wb");
    if (!file) return 0;
    fwrite(start, 1, sizeof start, file);
    int written = fprintf(file, "{'descr': '%c%s', 'fortran_order': False, 'shape': (", order,
                          closeup_type_of_(tensor.dtype)->numpy_code);
    for (int axis = 0; axis < tensor.rank; ++axis) written += fprintf(file, "%lld,", (long long)tensor.shape[axis]);
    fprintf(file, "%-*s\n", header_bytes - written - 1, ")}");
    closeup_write_elements_(file, &tensor);
    return closeup_close_(file);
}

/* ---- Seeds and shakes ---- */

enum { CLOSEUP_COUNTERS_ = 1024, CLOSEUP_PATH_BYTES_ = 4096 };

/* What is known of the test that is running. */
typedef struct {
    /* Its name, under GoogleTest. */
    const char *name;
    int is_repeat;
    int has_asked_for_seed;
    int shaken;
    /* One bit for each number of fraction bits among its inputs. */
    uint64_t input_precisions;
    /* The comparisons so far, by a hash of their place. */
    unsigned comparisons[CLOSEUP_COUNTERS_];
} closeup_test_;

typedef struct {
    closeup_test_ test;
    int has_started;
    int has_stopped;
    uint64_t records;
    uint64_t bytes;
} closeup_process_;

/* As it is weak, all the files of a program share it. */
#ifdef __cplusplus
extern "C" {
#endif
__attribute__((weak, visibility("default"))) closeup_process_ closeup_process_1_;
#ifdef __cplusplus
}
#endif
#define CLOSEUP_GET_(field) __atomic_load_n(&closeup_process_1_.field, __ATOMIC_RELAXED)
#define CLOSEUP_UPDATE_(how, field, value) __atomic_fetch_##how(&closeup_process_1_.field, value, __ATOMIC_RELAXED)

/* An empty variable counts as unset. */
static inline const char *closeup_variable_(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static inline uint64_t closeup_number_(const char *name, uint64_t otherwise) {
    const char *value = closeup_variable_(name);
    return value ? strtoull(value, NULL, 10) : otherwise;
}

/* SplitMix64. */
static inline uint64_t closeup_hash_(uint64_t value) {
    value += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* The seed that closeup has chosen, if it has. Ask for it in each test. */
static inline uint32_t closeup_seed(uint32_t otherwise) {
    CLOSEUP_UPDATE_(or, test.has_asked_for_seed, 1);
    return (uint32_t)closeup_number_("CLOSEUP_SEED", otherwise);
}

/* Under `closeup flaky`, moves each float of 16 bits or more by a small share of itself. Call it on an input
 * before either side has read it. Equal inputs are moved alike. */
static inline void closeup_shake(closeup_dtype dtype, void *data, size_t elements) {
    const closeup_type_ *type = closeup_type_of_(dtype);
    const int bits = 1 + type->exponent_bits + type->fraction_bits;
    if (bits < 16 || elements == 0) return;
    const uint64_t leading_one = UINT64_C(1) << type->fraction_bits;
    CLOSEUP_UPDATE_(or, test.input_precisions, leading_one);
    const char *wanted = closeup_variable_("CLOSEUP_SHAKE");
    if (!wanted) return;

    /* Without its sign, a float's bits count the steps from zero. */
    const uint64_t sign = UINT64_C(1) << (bits - 1);
    const uint64_t infinity = sign - leading_one;
    const int64_t count = (int64_t)elements * (type->bits / bits);
    const uint64_t pattern = closeup_number_("CLOSEUP_PATTERN", 0);
    uint64_t random = pattern / 2;
    uint64_t least = infinity;
    uint64_t most = 0;
    for (int64_t nth = 0; nth < count; ++nth) {
        const uint64_t size = closeup_load_(data, nth, bits) & ~sign;
        random = closeup_hash_(random ^ size);
        if (size < least) least = size;
        if (size > most && size < infinity) most = size;
    }
    /* Less than one step would be rounded away. An odd pattern is the opposite of the one before. */
    const double step = 1 / (double)leading_one;
    const double share = (atof(wanted) > step ? atof(wanted) : step) * (pattern % 2 ? -1 : 1);
    for (int64_t nth = 0; nth < count; ++nth) {
        const uint64_t value = closeup_load_(data, nth, bits);
        const uint64_t size = value & ~sign;
        const uint64_t significand = size < leading_one ? size : leading_one + size % leading_one;
        const double draw = (double)(int64_t)closeup_hash_(random + (uint64_t)nth) / (double)INT64_MAX;
        const double steps = draw * share * (double)significand;
        const uint64_t move = (uint64_t)(int64_t)(steps + (steps < 0 ? -0.5 : 0.5));
        /* A move that would leave the values' range goes the other way, so that a probability stays one. */
        const uint64_t moved = size + move > most || size + move < least ? size - move : size + move;
        if (size < infinity && moved < infinity) closeup_store_(data, nth, bits, (value & sign) | moved);
    }
    CLOSEUP_UPDATE_(add, test.shaken, 1);
}

/* ---- Records ---- */

/* Reports a comparison that the caller has made. `name` tells its test or case from the others, and may be NULL.
 * The rest is as for printf, and gives the flags with which closeup makes the same check. */
#define CLOSEUP_RECORD(name, passed, actual, expected, ...) \
    closeup_record_(closeup_call_at_("CLOSEUP_RECORD", __FILE__, __LINE__, #actual, #expected), name, passed, \
                    actual, expected, __VA_ARGS__)

typedef struct {
    const char *macro;
    const char *file;
    int line;
    const char *actual;
    const char *expected;
} closeup_call_;

static inline closeup_call_ closeup_call_at_(const char *macro, const char *file, int line, const char *actual,
                                             const char *expected) {
    const closeup_call_ call = {macro, file, line, actual, expected};
    return call;
}

/* A further member of a JSON object, unless `text` is NULL. */
static inline void closeup_write_text_(FILE *file, const char *key, const char *text) {
    if (!text) return;
    fprintf(file, ",\"%s\":\"", key);
    for (const unsigned char *at = (const unsigned char *)text; *at; ++at) {
        fprintf(file, *at < ' ' || *at == '"' || *at == '\\' ? "\\u%04x" : "%c", *at);
    }
    fputc('"', file);
}

static inline void closeup_write_side_(FILE *file, const char *key, const closeup_tensor *side, const char *source) {
    fprintf(file, ",\"%s\":{\"shape\":[", key);
    for (int axis = 0; axis < side->rank; ++axis) fprintf(file, axis ? ",%lld" : "%lld", (long long)side->shape[axis]);
    fputc(']', file);
    closeup_write_text_(file, "dtype", closeup_type_of_(side->dtype)->name);
    closeup_write_text_(file, "source", source);
    fputc('}', file);
}

static inline FILE *closeup_open_log_(void) {
    char path[CLOSEUP_PATH_BYTES_];
    const char *staging = closeup_variable_("CLOSEUP_STAGING");
    if (!staging || CLOSEUP_GET_(has_stopped)) return NULL;
    snprintf(path, sizeof path, "%s/processes/%ld", staging, (long)getpid());
    return fopen(path, "a");
}

static inline void closeup_log_(const char *kind, const char *text) {
    FILE *file = closeup_open_log_();
    if (!file) return;
    fprintf(file, "{\"kind\":\"%s\"", kind);
    closeup_write_text_(file, "text", text);
    fputs("}\n", file);
    fclose(file);
}

/* How many comparisons the test has made at this place before. */
static inline unsigned closeup_count_comparison_(const char *name, int line) {
    uint64_t hash = closeup_hash_((uint64_t)line);
    for (; name && *name; ++name) hash = closeup_hash_(hash ^ (unsigned char)*name);
    return CLOSEUP_UPDATE_(add, test.comparisons[hash % CLOSEUP_COUNTERS_], 1u);
}

/* Tests can write faster than closeup reads. After each 64 MiB, waits up to a minute for it to catch up. */
static inline void closeup_keep_pace_(const char *record, long bytes) {
    const uint64_t on_disk = (uint64_t)bytes + 4096;
    const uint64_t before = CLOSEUP_UPDATE_(add, bytes, on_disk);
    if ((before + on_disk) >> 26 == before >> 26) return;
    for (int waited = 0; waited < 6000 && access(record, F_OK) == 0; ++waited) poll(NULL, 0, 10);
}

/* A record is a line of JSON, then expected's elements, then actual's. It appears whole, by a rename. */
__attribute__((format(printf, 6, 7))) static inline void
closeup_record_(closeup_call_ call, const char *name, int passed, closeup_tensor actual, closeup_tensor expected,
                const char *format, ...) {
    const closeup_test_ *test = &closeup_process_1_.test;
    const char *staging = closeup_variable_("CLOSEUP_STAGING");
    if (!staging) return;
    if (!CLOSEUP_UPDATE_(or, has_started, 1)) closeup_log_("started", NULL);
    /* A repeat without a fresh seed goes on with old random numbers. closeup then starts a process for each run. */
    if (test->is_repeat && !CLOSEUP_GET_(test.has_asked_for_seed)) CLOSEUP_UPDATE_(or, has_stopped, 1);
    const unsigned occurrence = closeup_count_comparison_(name, call.line);
    if (CLOSEUP_GET_(has_stopped) || (passed && !closeup_variable_("CLOSEUP_KEEP_PASSING"))) return;

    char flags[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(flags, sizeof flags, format, arguments);
    va_end(arguments);
    closeup_borrow_shape_(&actual, &expected);
    closeup_borrow_shape_(&expected, &actual);

    char unique[64], draft[CLOSEUP_PATH_BYTES_], settled[CLOSEUP_PATH_BYTES_];
    snprintf(unique, sizeof unique, "%lx-%lx-%010llu", (long)time(NULL), (long)getpid(),
             (unsigned long long)CLOSEUP_UPDATE_(add, records, 1u));
    snprintf(draft, sizeof draft, "%s/draft/%s", staging, unique);
    snprintf(settled, sizeof settled, "%s/settled/%s", staging, unique);
    FILE *file = fopen(draft, "wb");
    if (file) {
        const uint64_t precisions = CLOSEUP_GET_(test.input_precisions);
        fprintf(file, "{\"native\":1,\"run\":%llu,\"line\":%d,\"occurrence\":%u,\"failed\":%s,\"shaken\":%d",
                (unsigned long long)closeup_number_("CLOSEUP_RUN", 0), call.line, occurrence,
                passed ? "false" : "true", CLOSEUP_GET_(test.shaken));
        if (precisions) fprintf(file, ",\"input_fraction_bits\":%d", __builtin_ctzll(precisions));
        closeup_write_text_(file, "macro", call.macro);
        closeup_write_text_(file, "file", call.file);
        closeup_write_text_(file, "name", name);
        closeup_write_text_(file, "googletest", test->name);
        closeup_write_text_(file, "parent", closeup_variable_("CLOSEUP_TEST"));
        closeup_write_text_(file, "flags", flags);
        closeup_write_side_(file, "expected", &expected, call.expected);
        closeup_write_side_(file, "actual", &actual, call.actual);
        fputs("}\n", file);
        closeup_write_elements_(file, &expected);
        closeup_write_elements_(file, &actual);
        const long bytes = ftell(file);
        if (closeup_close_(file) && rename(draft, settled) == 0) {
            closeup_keep_pace_(settled, bytes);
            return;
        }
    }
    remove(draft);
    closeup_log_("warning", "closeup.h could not write a record; is the disk full?");
}

/* ---- C++ ---- */

#ifdef __cplusplus
#include <complex>
#include <initializer_list>
#include <iterator>
#include <type_traits>
#include <vector>

namespace closeup {
namespace detail {

template <class T, class = typename std::enable_if<std::is_integral<T>::value>::type>
closeup_dtype dtype_of(const T *) {
    const int halvings = (sizeof(T) < 8) + (sizeof(T) < 4) + (sizeof(T) < 2);
    return closeup_dtype((std::is_signed<T>::value ? CLOSEUP_I64 : CLOSEUP_U64) + halvings);
}
inline closeup_dtype dtype_of(const bool *) { return CLOSEUP_BOOL; }
inline closeup_dtype dtype_of(const double *) { return CLOSEUP_F64; }
inline closeup_dtype dtype_of(const float *) { return CLOSEUP_F32; }
inline closeup_dtype dtype_of(const std::complex<double> *) { return CLOSEUP_C128; }
inline closeup_dtype dtype_of(const std::complex<float> *) { return CLOSEUP_C64; }

template <class T> const T *data_of(const T *pointer) { return pointer; }
template <class Container> auto data_of(const Container &values) -> decltype(values.data()) { return values.data(); }

/* Lengths or strides, from braces or a container, of any integer types. */
struct Numbers {
    struct Number {
        template <class T> Number(T number) : value(static_cast<int64_t>(number)) {}
        int64_t value;
    };
    Numbers(std::initializer_list<Number> numbers = {}) {
        for (const Number number : numbers) values.push_back(number.value);
    }
    template <class Container, class = typename Container::value_type>
    Numbers(const Container &numbers) : values(std::begin(numbers), std::end(numbers)) {}
    std::vector<int64_t> values;
};

}  // namespace detail

/* Bits of any dtype, such as bf16 in uint16_t or in a class of your own. */
inline closeup_tensor view(closeup_dtype dtype, const void *data, const detail::Numbers &shape,
                           const detail::Numbers &strides = {}) {
    if (!strides.values.empty() && strides.values.size() != shape.values.size()) {
        fputs("closeup.h: a view needs one stride for each axis\n", stderr);
        abort();
    }
    return closeup_view(dtype, data, static_cast<int>(shape.values.size()), shape.values.data(),
                        strides.values.empty() ? nullptr : strides.values.data());
}

/* A pointer or a container, with a shape. Strides count elements. */
template <class Values>
auto view(const Values &values, const detail::Numbers &shape, const detail::Numbers &strides = {})
    -> decltype(detail::data_of(values), closeup_tensor()) {
    return view(detail::dtype_of(detail::data_of(values)), detail::data_of(values), shape, strides);
}

/* A container or an array is flat, and a number has no axes. */
template <class Container>
auto view(const Container &values) -> decltype(values.size(), closeup_tensor()) {
    return view(values, {values.size()});
}
template <class T, size_t N> closeup_tensor view(const T (&values)[N]) { return view(&values[0], {N}); }
template <class T> auto view(const T &number) -> decltype(detail::dtype_of(&number), closeup_tensor()) {
    return view(&number, {});
}
inline closeup_tensor view(const closeup_tensor &tensor) { return tensor; }

inline uint32_t seed(uint32_t otherwise = 0) { return closeup_seed(otherwise); }

template <class T> void shake(T *data, size_t count) { closeup_shake(detail::dtype_of(data), data, count); }
template <class Container> void shake(Container &values) { shake(values.data(), values.size()); }

}  // namespace closeup

/* ---- GoogleTest ---- */

#ifdef GTEST_TEST
#include <cmath>
#include <fstream>
#include <sstream>
#include <string>

/* Each element must have |actual - expected| <= atol + rtol * |expected|, in double. Equal infinities match, and
 * a NaN never does. Each side is a view, a container or a number. */
#define EXPECT_CLOSE(actual, expected, atol, rtol) \
    EXPECT_PRED_FORMAT2(CLOSEUP_JUDGE_("EXPECT_CLOSE", #actual, #expected, atol, rtol), actual, expected)
#define ASSERT_CLOSE(actual, expected, atol, rtol) \
    ASSERT_PRED_FORMAT2(CLOSEUP_JUDGE_("ASSERT_CLOSE", #actual, #expected, atol, rtol), actual, expected)
#define CLOSEUP_JUDGE_(macro, actual, expected, atol, rtol) \
    (::closeup::detail::Judge{closeup_call_at_(macro, __FILE__, __LINE__, actual, expected), \
                              static_cast<double>(atol), static_cast<double>(rtol)})

namespace closeup {
namespace detail {

/* NaN and Inf are told by their bits, since -ffast-math assumes that there are none. */
struct Real {
    enum Kind { FINITE, INFINITE, NOT_A_NUMBER } kind;
    /* Of an infinity, the sign. */
    double value;
};

inline Real decode_float(closeup_dtype dtype, uint64_t bits) {
    if (dtype == CLOSEUP_E8M0) return {bits == 0xff ? Real::NOT_A_NUMBER : Real::FINITE, std::ldexp(1, int(bits) - 127)};
    const closeup_type_ &type = *closeup_type_of_(dtype);
    const bool is_fnuz = dtype == CLOSEUP_F8E4M3FNUZ || dtype == CLOSEUP_F8E5M2FNUZ;
    const bool has_infinity = !is_fnuz && dtype != CLOSEUP_F8E4M3 && dtype != CLOSEUP_F4E2M1;
    const uint64_t leading_one = UINT64_C(1) << type.fraction_bits;
    const uint64_t fraction = bits % leading_one;
    const int largest_exponent = (1 << type.exponent_bits) - 1;
    const int exponent = int(bits >> type.fraction_bits) & largest_exponent;
    const double sign = bits >> (type.exponent_bits + type.fraction_bits) ? -1 : 1;
    if (has_infinity && exponent == largest_exponent) return {fraction ? Real::NOT_A_NUMBER : Real::INFINITE, sign};
    if ((is_fnuz && bits == 0x80) || (dtype == CLOSEUP_F8E4M3 && bits % 0x80 == 0x7f)) return {Real::NOT_A_NUMBER, 0};
    const int bias = largest_exponent / 2 + is_fnuz;
    const double significand = double(exponent ? leading_one + fraction : fraction);
    return {Real::FINITE, sign * std::ldexp(significand, (exponent ? exponent : 1) - bias - type.fraction_bits)};
}

struct Element {
    Real real = {Real::FINITE, 0};
    Real imaginary = {Real::FINITE, 0};
    /* What `real` has rounded off a 64-bit integer. */
    double remainder = 0;

    Element(const closeup_tensor &tensor, int64_t nth) {
        const closeup_dtype dtype = tensor.dtype;
        const int64_t offset = closeup_offset_(&tensor, nth);
        const int bits = closeup_type_of_(dtype)->bits;
        if (dtype == CLOSEUP_C128 || dtype == CLOSEUP_C64) {
            real = decode_float(dtype, closeup_load_(tensor.data, 2 * offset, bits / 2));
            imaginary = decode_float(dtype, closeup_load_(tensor.data, 2 * offset + 1, bits / 2));
        } else if (dtype < CLOSEUP_I64) {
            real = decode_float(dtype, closeup_load_(tensor.data, offset, bits));
        } else {
            const uint64_t code = closeup_load_(tensor.data, offset, bits);
            const bool is_negative = dtype < CLOSEUP_U64 && code >> (bits - 1);
            const uint64_t size = is_negative ? (UINT64_C(2) << (bits - 1)) - code : code;
            const uint64_t low_bits = size >> 53 ? size % 2048 : 0;
            real.value = dtype == CLOSEUP_BOOL ? code != 0 : (is_negative ? -1 : 1) * double(size - low_bits);
            remainder = (is_negative ? -1 : 1) * double(low_bits);
        }
    }

    bool is_finite() const { return real.kind == Real::FINITE && imaginary.kind == Real::FINITE; }

    bool is_same_infinity(const Element &other) const {
        const auto is_same = [](Real left, Real right) {
            return left.kind != Real::NOT_A_NUMBER && left.kind == right.kind && left.value == right.value;
        };
        return is_same(real, other.real) && is_same(imaginary, other.imaginary);
    }

    double size() const { return std::hypot(real.value + remainder, imaginary.value); }

    double distance_to(const Element &other) const {
        /* As it is volatile, the compiler cannot regroup the sum. */
        const volatile double rough = real.value - other.real.value;
        return std::hypot(rough + (remainder - other.remainder), imaginary.value - other.imaginary.value);
    }
};

inline std::ostream &operator<<(std::ostream &out, Real number) {
    if (number.kind == Real::FINITE) return out << number.value;
    return out << (number.kind == Real::NOT_A_NUMBER ? "nan" : number.value < 0 ? "-inf" : "inf");
}

inline std::ostream &operator<<(std::ostream &out, const Element &element) {
    const bool is_real = element.imaginary.kind == Real::FINITE && element.imaginary.value == 0;
    return is_real ? out << element.real : out << '(' << element.real << ", " << element.imaginary << ')';
}

inline std::string bracketed(const int64_t *numbers, int count) {
    std::string text;
    for (int nth = 0; nth < count; ++nth) text += (nth ? ", " : "") + std::to_string(numbers[nth]);
    return "[" + text + "]";
}

struct Judge {
    closeup_call_ call;
    double atol;
    double rtol;

    double bound(const Element &expected) const {
        /* As it is volatile, the compiler cannot fuse it with the sum. */
        const volatile double relative = expected.size() > 0 ? rtol * expected.size() : 0;
        return atol + relative;
    }

    /* What is wrong, or nothing. */
    std::string complaint(closeup_tensor actual, closeup_tensor expected) const {
        closeup_borrow_shape_(&actual, &expected);
        closeup_borrow_shape_(&expected, &actual);
        const std::string shape = bracketed(actual.shape, actual.rank);
        const std::string expected_shape = bracketed(expected.shape, expected.rank);
        if (shape != expected_shape) return "The shapes differ: actual " + shape + ", expected " + expected_shape + ".";
        if (!(atol >= 0 && rtol >= 0)) return "A tolerance is negative or NaN.";

        /* Bytes beside booleans are booleans too, and no tolerance excuses a flip. */
        const auto is_byte = [](closeup_dtype dtype) { return dtype == CLOSEUP_I8 || dtype == CLOSEUP_U8; };
        if (expected.dtype == CLOSEUP_BOOL && is_byte(actual.dtype)) actual.dtype = CLOSEUP_BOOL;
        if (actual.dtype == CLOSEUP_BOOL && is_byte(expected.dtype)) expected.dtype = CLOSEUP_BOOL;
        const bool is_exact = actual.dtype == CLOSEUP_BOOL && expected.dtype == CLOSEUP_BOOL;
        const int64_t count = closeup_count_(&actual);
        int64_t mismatches = 0;
        int64_t worst = 0;
        double worst_excess = 0;
        bool is_worst_finite = true;
        for (int64_t nth = 0; nth < count; ++nth) {
            const Element a(actual, nth), e(expected, nth);
            const bool is_finite = a.is_finite() && e.is_finite();
            const double excess = a.distance_to(e) - (is_exact ? 0 : bound(e));
            if (is_finite ? !(excess > 0) : a.is_same_infinity(e)) continue;
            ++mismatches;
            if (is_worst_finite && (!is_finite || excess > worst_excess)) {
                worst = nth;
                worst_excess = excess;
                is_worst_finite = is_finite;
            }
        }
        return mismatches ? describe(actual, expected, mismatches, worst) : "";
    }

    std::string describe(const closeup_tensor &actual, const closeup_tensor &expected, int64_t mismatches,
                         int64_t worst) const {
        const Element a(actual, worst), e(expected, worst);
        int64_t index[CLOSEUP_MAX_RANK] = {0};
        for (int axis = actual.rank - 1; axis >= 0; --axis) {
            index[axis] = worst % actual.shape[axis];
            worst /= actual.shape[axis];
        }
        std::ostringstream out;
        out << mismatches << " of " << closeup_count_(&actual) << " elements mismatch in the shape "
            << bracketed(actual.shape, actual.rank) << ", with atol " << atol << " and rtol " << rtol << ".\n";
        out.precision(9);
        out << "The worst is at " << bracketed(index, actual.rank) << ": actual " << a << ", expected " << e;
        out.precision(3);
        if (a.is_finite() && e.is_finite()) out << ", which differ by " << a.distance_to(e);
        return out.str() + ".";
    }

    template <class Actual, class Expected>
    ::testing::AssertionResult operator()(const char *, const char *, const Actual &actual,
                                          const Expected &expected) const {
        const std::string wrong = complaint(view(actual), view(expected));
        closeup_record_(call, nullptr, wrong.empty(), view(actual), view(expected),
                        "--atol %.17g --rtol %.17g --no-equal-nan", atol, rtol);
        if (wrong.empty()) return ::testing::AssertionSuccess();
        const char *next = closeup_variable_("CLOSEUP_STAGING") ? "" : "\nTo see them all: closeup capture -- COMMAND";
        return ::testing::AssertionFailure() << call.actual << " is not close to " << call.expected << ".\n"
                                             << wrong << next;
    }
};

/* Tells closeup how each test ended, and makes the runs that it asks for with GoogleTest's own repeat. */
class Listener : public ::testing::EmptyTestEventListener {
    struct Trial {
        std::string run, seed, shake, pattern;
        /* Their names, each between colons. Empty for all. */
        std::string tests;
    };
    std::vector<Trial> trials_;
    size_t iteration_ = 0;
    std::string name_;

    void OnTestProgramStart(const ::testing::UnitTest &) override {
        closeup_log_("started", nullptr);
#ifdef GTEST_FLAG_SET
        const char *path = closeup_variable_("CLOSEUP_TRIALS");
        if (!path || GTEST_FLAG_GET(repeat) != 1) return;
        std::ifstream file(path);
        unsetenv("CLOSEUP_TRIALS");
        for (Trial trial; std::getline(file, trial.run); trials_.push_back(trial)) {
            for (std::string *line : {&trial.seed, &trial.shake, &trial.pattern, &trial.tests}) std::getline(file, *line);
        }
        if (trials_.empty()) return;
        GTEST_FLAG_SET(repeat, static_cast<int>(trials_.size()));
        closeup_log_("repeating", nullptr);
#endif
    }

    void OnTestIterationStart(const ::testing::UnitTest &, int iteration) override {
        if (trials_.empty()) return;
        iteration_ = static_cast<size_t>(iteration);
        setenv("CLOSEUP_RUN", trials_[iteration_].run.c_str(), 1);
        setenv("CLOSEUP_SEED", trials_[iteration_].seed.c_str(), 1);
        setenv("CLOSEUP_SHAKE", trials_[iteration_].shake.c_str(), 1);
        setenv("CLOSEUP_PATTERN", trials_[iteration_].pattern.c_str(), 1);
    }

    void OnTestStart(const ::testing::TestInfo &info) override {
        name_ = std::string(info.test_suite_name()) + "." + info.name();
        closeup_process_1_.test = closeup_test_();
        closeup_process_1_.test.name = name_.c_str();
        closeup_process_1_.test.is_repeat = iteration_ > 0;
        if (trials_.empty()) return;
        const std::string &tests = trials_[iteration_].tests;
        const bool is_wanted = tests.empty() || tests.find(":" + name_ + ":") != std::string::npos;
        if (!is_wanted || CLOSEUP_GET_(has_stopped)) GTEST_SKIP();
    }

    void OnTestEnd(const ::testing::TestInfo &info) override {
        closeup_process_1_.test.name = nullptr;
        const ::testing::TestResult &result = *info.result();
        FILE *file = result.Skipped() ? nullptr : closeup_open_log_();
        if (!file) return;
        fprintf(file, "{\"kind\":\"tested\",\"run\":%s,\"has_asked_for_seed\":%s",
                std::to_string(closeup_number_("CLOSEUP_RUN", 0)).c_str(),
                CLOSEUP_GET_(test.has_asked_for_seed) ? "true" : "false");
        closeup_write_text_(file, "test", name_.c_str());
        for (int nth = 0; nth < result.total_part_count(); ++nth) {
            const ::testing::TestPartResult &part = result.GetTestPartResult(nth);
            if (!part.failed()) continue;
            fprintf(file, ",\"failed\":true,\"line\":%d", part.line_number());
            closeup_write_text_(file, "file", part.file_name());
            break;
        }
        fputs("}\n", file);
        fclose(file);
    }

    void OnTestProgramEnd(const ::testing::UnitTest &) override {
        if (!trials_.empty()) closeup_log_("repeated", nullptr);
    }
};

/* Once in a program. One that a Python test starts is that test's own business. */
inline bool listen() {
    static const bool is_listening = [] {
        if (!closeup_variable_("CLOSEUP_STAGING") || closeup_variable_("CLOSEUP_TEST")) return false;
        ::testing::UnitTest::GetInstance()->listeners().Append(new Listener);
        return true;
    }();
    return is_listening;
}

__attribute__((unused)) static const bool is_listening = listen();

}  // namespace detail
}  // namespace closeup
#endif /* GTEST_TEST */
#endif /* __cplusplus */
#endif /* CLOSEUP_H */
