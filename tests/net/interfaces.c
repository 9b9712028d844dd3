/* Hosts with interfaces that do not lead to one another. Each test adds to the last one's. */
#include "net/pair.h"

#include <arpa/inet.h>
#include <string.h>

/* After a round trip, prints the addresses on which UCX would take other hosts' connections. */
static void list_addresses(void)
{
    upl_check(upl_init());
    upl_get_u64(word_of(new_words(1), FAR - upl_rank(), 0), UPL_STRICT);
    for (int each = 0; each < 256; each++) {
        struct sockaddr_in own = {0};
        int listens = 0;
        getsockopt(each, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens});
        getsockname(each, (struct sockaddr *)&own, &(socklen_t){sizeof own});
        if (listens && own.sin_family == AF_INET && own.sin_addr.s_addr != htonl(INADDR_LOOPBACK))
            puts(inet_ntoa(own.sin_addr));
    }
}

static void assert_addresses(const char *settings, const char *addresses)
{
    assert_printed(run_shell("all=$(OMPI_MCA_oob_tcp_if_include=eth0 %s " UPCRUN
                             " -n 2 --hosts h0,h1 --no-bind %s list_addresses) && "
                             "echo \"$all\" | sort | xargs",
                             settings, scenario_program()),
                   addresses);
}

/* It is running, as when a container is up, and leads nowhere. */
static void add_bridge(const char *host, const char *name, const char *address)
{
    assert_printed(
        run_shell("$OMPI_MCA_plm_rsh_agent %s 'set -e; b=%s; ip link add $b up type bridge; "
                  "ip address add %s dev $b; "
                  "ip link add $b-a master $b up type veth peer name $b-b; ip link set $b-b up; "
                  "until ip link show $b | grep -q \"state UP\"; do :; done'",
                  host, name, address),
        "");
}

TEST(an_address_that_both_hosts_have_is_not_used)
{
    add_bridge("h0", "docker0", "172.17.0.1/16");
    add_bridge("h1", "docker0", "172.17.0.1/16");
    assert_addresses("", "10.77.0.1 10.77.0.2\n");
}

TEST(nor_is_one_that_the_other_host_cannot_reach)
{
    add_bridge("h1", "cni0", "10.244.1.1/24");
    add_bridge("h0", "eth1", "10.78.0.1/24");
    add_bridge("h1", "eth1", "10.78.0.2/24");
    assert_addresses("", "10.77.0.1 10.77.0.2\n");
}

TEST(a_second_link_between_the_hosts_is_used)
{
    assert_printed(run_shell("ip link add rail up type veth peer name rail netns $(cat /run/h1) && "
                             "ip address add 10.79.0.1/24 dev rail && $OMPI_MCA_plm_rsh_agent h1 "
                             "'ip address add 10.79.0.2/24 dev rail && ip link set rail up && "
                             "until ip link show rail | grep -q \"state UP\"; do :; done' && "
                             "until ip link show rail | grep -q 'state UP'; do :; done"),
                   "");
    assert_addresses("", "10.77.0.1 10.77.0.2 10.79.0.1 10.79.0.2\n");
}

TEST(the_users_choice_wins)
{
    assert_addresses("UCX_NET_DEVICES=rail", "10.79.0.1 10.79.0.2\n");
}

int main(int argc, char **argv)
{
    const scenario scenarios[] = {SCENARIO(list_addresses)};
    scenario_dispatch(argc, argv, scenarios, COUNT_OF(scenarios));

    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_that_both_hosts_have_is_not_used),
        cmocka_unit_test(nor_is_one_that_the_other_host_cannot_reach),
        cmocka_unit_test(a_second_link_between_the_hosts_is_used),
        cmocka_unit_test(the_users_choice_wins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
