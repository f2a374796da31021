/* What the tests of `ccl` share. They run on `strict`, and on `hip` if TEST_CCL says which library is there:
 *
 *   real      NCCL or RCCL
 *   double    double.cpp, which can also be made to fail
 *   refused   none that works, for the reason that TEST_CCL_REASON quotes */
#ifndef CCL_LIBRARY_H
#define CCL_LIBRARY_H

#include "ring.h"

enum { SMALL = 8, LARGE = 20000 };

static inline bool library_is(const char *name)
{
    const char *given = getenv("TEST_CCL");
    return backend_is("hip") && given && strcmp(given, name) == 0;
}

static inline void skip_without_ccl(void)
{
    if (!backend_is("strict") && !library_is("real") && !library_is("double"))
        skip("it needs the strict backend, or TEST_CCL");
}

static inline void require_routes(const slv_plan *plan, const char *transport, const char *words)
{
    const slv_route *route;
    for (int i = 0; (route = slv_plan_route(plan, i)); i++)
        REQUIRE(strcmp(route->transport, transport) == 0 && strstr(route->reason, words),
                "rank %d is reached by %s, because '%s'; expected %s, '%s'", route->peer, route->transport,
                route->reason, transport, words);
}

static inline slv_status start(const ring *loop)
{
    return slv_exchange_start(loop->plan, slv_field(loop->field), stream);
}

#endif
