/* What the tests of <selvage.hpp> share. */
#ifndef EXPECT_HPP
#define EXPECT_HPP

#include <selvage.hpp>

#include <cstdio>
#include <cstring>
#include <string>

[[noreturn]] inline void fail(const char *file, int line, const std::string &what)
{
    std::fprintf(stderr, "FAIL %s:%d: %s\n", file, line, what.c_str());
    MPI_Abort(MPI_COMM_WORLD, 1);
    std::terminate();
}

#define EXPECT(...) ((__VA_ARGS__) ? void() : fail(__FILE__, __LINE__, #__VA_ARGS__))

/* The statement must throw a selvage::error of that status, whose message has the words. */
#define EXPECT_THROWS(wanted, words, ...) \
    try { \
        __VA_ARGS__; \
        fail(__FILE__, __LINE__, "nothing was thrown"); \
    } catch (const selvage::error &thrown) { \
        if (thrown.status() != (wanted) || !std::strstr(thrown.what(), words)) \
            fail(__FILE__, __LINE__, thrown.what()); \
    }

/* Each runs some tests, and returns their number. */
int test_exchanges(const selvage::context &world);
int test_collectives(const selvage::context &world);
int test_arrays(const selvage::context &world, const std::string &folder);
int test_fused(const selvage::context &world);
int test_graphs();
int test_unwinding();

#endif
