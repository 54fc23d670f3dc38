// Tests that GoogleTest may repeat in one process, and tests that it may not. Each fails on seeds 2, 5, 8 and so on.

#include <gtest/gtest.h>

#include <fstream>

#include "closeup.h"

namespace {

void note(const char *event) { std::ofstream("events.txt", std::ios::app) << event << "\n"; }

const bool has_noted_start = (note("start"), true);

void compare(uint32_t seed) { EXPECT_CLOSE(seed % 3, 0, 1, 0); }

TEST(Seeded, InTheTest) { compare(closeup::seed()); }

TEST(Seeded, Once) {
    static const uint32_t seed = closeup::seed();
    compare(seed);
}

TEST(Seeded, AndCrashing) {
    compare(closeup::seed());
    if (closeup::seed() == 3) abort();
}

TEST(Other, Passing) { note("passing"); }

TEST(Other, Failing) { EXPECT_EQ(1, 2); }

}  // namespace
