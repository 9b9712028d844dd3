/* It loads the libraries that a job would load, but starts neither, so it opens no network. */
#include "info.h"

#include "base/library.h"
#include "base/settings.h"

#include <upland/version.h>

#include <stdbool.h>

#ifdef HAS_UCX
#include "die.h"

#include <ucp/api/ucp.h>
#include <uct/api/uct.h>

/* clang-format off */
#define UCX_FUNCTIONS(X)                    \
    X(ucp_get_version_string)               \
    X(uct_component_query)                  \
    X(uct_query_components)                 \
    X(uct_release_component_list)
/* clang-format on */

static struct {
    UCX_FUNCTIONS(LIBRARY_POINTER)
} imported;

/* A memory domain has the name of its transport, as "tcp", or of its card, as "mlx5_0". */
static void print_domains(uct_component_h component)
{
    uct_component_attr_t facts = {.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCE_COUNT};
    if (imported.uct_component_query(component, &facts) != UCS_OK || facts.md_resource_count == 0)
        return;
    facts.field_mask = UCT_COMPONENT_ATTR_FIELD_MD_RESOURCES;
    facts.md_resources = must_have(calloc(facts.md_resource_count, sizeof *facts.md_resources));
    bool is_listed = imported.uct_component_query(component, &facts) == UCS_OK;
    for (unsigned i = 0; is_listed && i < facts.md_resource_count; i++)
        printf(" %s", facts.md_resources[i].md_name);
    free(facts.md_resources);
}

static void print_ucx(void)
{
    static const library_import imports[] = {UCX_FUNCTIONS(LIBRARY_IMPORT){0}};
    if (library_load("libucp.so.0", "UCX", imports) != UPL_OK) {
        puts("none; UCX cannot be loaded (Debian's libucx0)");
        return;
    }
    printf("UCX %s, with", imported.ucp_get_version_string());
    uct_component_h *components;
    unsigned count;
    if (imported.uct_query_components(&components, &count) == UCS_OK) {
        for (unsigned i = 0; i < count; i++)
            print_domains(components[i]);
        imported.uct_release_component_list(components);
    }
    putchar('\n');
}
#else
static void print_ucx(void)
{
    puts("none; this Upland was built without UCX");
}
#endif

#ifdef HAS_PMIX
static void print_pmix(void)
{
    const char *(*version)(void) = NULL;
    const library_import imports[] = {{"PMIx_Get_version", (library_function **)&version}, {0}};
    bool is_loaded = library_load("libpmix.so.2", "PMIx", imports) == UPL_OK;
    puts(is_loaded ? version() : "none; PMIx cannot be loaded (Debian's libpmix2)");
}
#else
static void print_pmix(void)
{
    puts("none; this Upland was built without PMIx");
}
#endif

void info_print(void)
{
    printf("Upland %s\n\nSettings:\n", upl_version_string());
    settings_print_values(stdout);
    printf("\nTransports:\n"
           "  within a host: shared memory\n"
           "  between hosts: ");
    print_ucx();
    printf("  to a launcher: ");
    print_pmix();
}
