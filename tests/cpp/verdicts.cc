// Comparisons of every dtype that all fail, so that each count of mismatches can be held to closeup's own.

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "closeup.h"

namespace {

const int ROWS = 16, COLUMNS = 64, COUNT = ROWS * COLUMNS;
using Bytes = std::vector<unsigned char>;

class Dtypes : public testing::TestWithParam<int> {
protected:
    const closeup_dtype dtype = static_cast<closeup_dtype>(GetParam());
    const size_t size = static_cast<size_t>(closeup_type_of_(dtype)->bits + 7) / 8;
    std::mt19937 generator{static_cast<unsigned>(GetParam())};

    // Some elements are all zeros or all ones, or those of an infinity.
    Bytes random_bytes(size_t elements) {
        Bytes bytes(elements * size);
        for (unsigned char &byte : bytes) byte = static_cast<unsigned char>(generator());
        std::fill_n(&bytes[0], 4 * size, 0);
        std::fill_n(&bytes[4 * size], 4 * size, 0xff);
        const closeup_type_ &type = *closeup_type_of_(dtype);
        const int bits = 1 + type.exponent_bits + type.fraction_bits;
        const uint64_t infinity = ((UINT64_C(1) << type.exponent_bits) - 1) << type.fraction_bits;
        for (int nth = 20; nth < 30 && bits >= 16; ++nth) closeup_store_(bytes.data(), nth, bits, infinity);
        return bytes;
    }

    // Half of the elements get another lowest byte, or one that is a few steps away.
    Bytes near(Bytes bytes) {
        for (size_t at = 0; at < bytes.size(); at += size) {
            if (generator() % 2) bytes[at] = static_cast<unsigned char>(bytes[at] + generator() % (at % 3 ? 5 : 256));
        }
        return bytes;
    }
};

TEST_P(Dtypes, NearValuesWithinRtol) {
    const Bytes expected = random_bytes(COUNT), actual = near(expected);
    const double step = std::ldexp(1, -closeup_type_of_(dtype)->fraction_bits);
    const double rtol = dtype < CLOSEUP_I64 ? step : std::ldexp(1, 4 - closeup_type_of_(dtype)->bits);
    EXPECT_CLOSE(closeup::view(dtype, actual.data(), {COUNT}), closeup::view(dtype, expected.data(), {COUNT}), 0, rtol);
}

TEST_P(Dtypes, StridedValuesWithinAtol) {
    const Bytes expected = random_bytes(2 * COUNT), actual = near(expected);
    // Transposed, with padding, and backwards along one axis.
    const auto view = [&](const Bytes &bytes) {
        const int bits = closeup_type_of_(dtype)->bits;
        return closeup::view(dtype, &bytes[static_cast<size_t>(ROWS * bits / 8)], {ROWS, COLUMNS}, {-1, ROWS + 3});
    };
    EXPECT_CLOSE(view(actual), view(expected), 2, 0);
}

TEST_P(Dtypes, ValuesAsTheHeaderDecodesThem) {
    const Bytes bytes = random_bytes(4 * COUNT);
    const closeup_tensor actual = closeup::view(dtype, bytes.data(), {4 * COUNT});
    std::vector<double> expected;
    for (int nth = 0; nth < 4 * COUNT; ++nth) expected.push_back(closeup::detail::Element(actual, nth).real.value);
    expected[0] = 1.25;
    EXPECT_CLOSE(actual, expected, 0, 0);
}

INSTANTIATE_TEST_SUITE_P(All, Dtypes, testing::Range<int>(CLOSEUP_F64, CLOSEUP_BOOL + 1));

TEST(Sides, Numbers) { EXPECT_CLOSE(1.5f, 1, 0.25, 0) << "with a message"; }

TEST(Sides, ArraysAndContainers) {
    const long actual[] = {1, -2, 3, 4};
    const std::array<uint8_t, 4> expected = {{1, 2, 3, 9}};
    const size_t rows = 2;
    ASSERT_CLOSE(actual, closeup::view(expected, {rows, 2}), 0, 0);
    ADD_FAILURE() << "ASSERT_CLOSE must return";
}

TEST(Sides, PointersAndComplexNumbers) {
    std::vector<std::complex<float>> actual(6, {3, 4});
    const std::vector<float> expected = {3, 3, 3, 0, 0, 6};
    closeup::shake(actual);
    closeup::shake(actual.data(), actual.size());
    EXPECT_CLOSE(closeup::view(actual.data(), std::vector<size_t>{2, 3}), expected, 4.5, 0);
}

TEST(Sides, BytesBesideBooleans) {
    const bool expected[] = {true, false, true};
    const uint8_t actual[] = {255, 0, 0};
    EXPECT_CLOSE(actual, expected, 1000, 0);
}

TEST(Shapes, ThatDiffer) {
    const std::vector<float> values(6);
    EXPECT_CLOSE(closeup::view(values, {2, 3}), closeup::view(values, {3, 2}), 0, 0);
}

TEST(Shapes, ThatAreEmpty) { EXPECT_CLOSE(std::vector<float>(), std::vector<double>(), 0, 0); }

}  // namespace
