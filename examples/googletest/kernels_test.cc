// Two matrix products that fail their tests. One only rounds differently, and the other has a bug.
// docs/cpp.md shows how closeup tells which is which.

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "closeup.h"

namespace {

using Matrix = std::vector<float>;

struct Sizes {
    int m, n, k;
};

Matrix random_matrix(int rows, int columns, std::mt19937 &generator) {
    std::normal_distribution<float> normal;
    Matrix matrix(rows * columns);
    for (float &value : matrix) value = normal(generator);
    closeup::shake(matrix);
    return matrix;
}

// The sum of the terms from `first` to `last` of one output.
float dot(const Matrix &a, const Matrix &b, Sizes sizes, int row, int column, int first, int last) {
    float sum = 0;
    for (int at = first; at < last; ++at) sum += a[row * sizes.k + at] * b[at * sizes.n + column];
    return sum;
}

Matrix reference(const Matrix &a, const Matrix &b, Sizes sizes) {
    Matrix out(sizes.m * sizes.n);
    for (int row = 0; row < sizes.m; ++row) {
        for (int column = 0; column < sizes.n; ++column) {
            out[row * sizes.n + column] = dot(a, b, sizes, row, column, 0, sizes.k);
        }
    }
    return out;
}

// Correct: it sums each half of the terms by itself.
Matrix split_k(const Matrix &a, const Matrix &b, Sizes sizes) {
    Matrix out(sizes.m * sizes.n);
    for (int row = 0; row < sizes.m; ++row) {
        for (int column = 0; column < sizes.n; ++column) {
            out[row * sizes.n + column] =
                dot(a, b, sizes, row, column, 0, sizes.k / 2) + dot(a, b, sizes, row, column, sizes.k / 2, sizes.k);
        }
    }
    return out;
}

// Wrong: the columns that do not fill a tile of eight lose their last term.
Matrix tiled(const Matrix &a, const Matrix &b, Sizes sizes, int stride) {
    Matrix out(sizes.m * stride);
    for (int row = 0; row < sizes.m; ++row) {
        for (int column = 0; column < sizes.n; ++column) {
            const bool is_in_whole_tile = column < sizes.n / 8 * 8;
            out[row * stride + column] = dot(a, b, sizes, row, column, 0, is_in_whole_tile ? sizes.k : sizes.k - 1);
        }
    }
    return out;
}

TEST(Matmul, SplitK) {
    std::mt19937 generator(closeup::seed());
    const Sizes sizes = {16, 24, 256};
    const Matrix a = random_matrix(sizes.m, sizes.k, generator);
    const Matrix b = random_matrix(sizes.k, sizes.n, generator);
    const Matrix out = split_k(a, b, sizes);
    EXPECT_CLOSE(closeup::view(out, {sizes.m, sizes.n}), reference(a, b, sizes), 3e-5, 0);
}

TEST(Matmul, Tiled) {
    std::mt19937 generator(closeup::seed());
    const int stride = 48;
    for (const Sizes sizes : {Sizes{16, 32, 64}, Sizes{16, 35, 64}, Sizes{24, 45, 32}}) {
        const Matrix a = random_matrix(sizes.m, sizes.k, generator);
        const Matrix b = random_matrix(sizes.k, sizes.n, generator);
        const Matrix out = tiled(a, b, sizes, stride);
        EXPECT_CLOSE(closeup::view(out, {sizes.m, sizes.n}, {stride, 1}), reference(a, b, sizes), 1e-4, 0);
    }
}

}  // namespace
