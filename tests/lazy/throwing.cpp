/* For unwinding.c: exceptions that leave lazy values' functions, from deep enough to cross stacks.
 */
#include <upland/upland.h>

#include <cstdio>
#include <stdexcept>

static upl_status chain(upl_memo *table, size_t index, void *result, void *context)
{
    if (index == 0 && *static_cast<bool *>(context))
        throw std::runtime_error("thrown");
    return index == 0 ? UPL_OK : upl_memo_get(table, index - 1, result, 0);
}

static upl_status demand_chain(void *throws, void *)
{
    const size_t count = 100000;
    upl_memo *table;
    upl_memo_options options = {0, UPL_CLAIM_EAGER, throws, nullptr, "chain"};
    upl_check(upl_memo_create(count, chain, &options, &table));
    try {
        std::printf("returned %d\n", upl_memo_get(table, count - 1, nullptr, 0));
    } catch (const std::exception &error) {
        std::puts(error.what());
        if (upl_memo_get(table, count / 2, nullptr, 0) == UPL_ERR_FAILED)
            std::puts(upl_error_message());
    }
    upl_memo_destroy(table);
    return UPL_OK;
}

int main()
{
    bool throws = true;
    demand_chain(&throws, nullptr);

    upl_cell catcher = {};
    if (upl_demand(&catcher, demand_chain, &throws, nullptr) == UPL_ERR_FAILED)
        std::puts("the catcher failed too");

    throws = false;
    return demand_chain(&throws, nullptr);
}
