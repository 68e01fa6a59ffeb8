// SPDX-License-Identifier: GPL-2.0
#include <ifaddrs.h>
#include <net/if.h>
#include <linux/fib_rules.h>
#include <linux/rtnetlink.h>

#include "daemon/machine.h"
#include "daemon/store.h"

/* All have priority 0, among which the older goes first. */
struct rule {
	int family;
	u32 table;
	u8 protocol;
	u16 selector;		/* FRA_SRC or FRA_DST, for @address; or 0 */
	u32 address;
};

struct host {
	u32 table;
	u32 address;
};

/* The first of @all whose IPv4 subnet overlaps a prefix. The hosts' own /31s may be left out. */
static const struct ifaddrs *find_overlap(const struct ifaddrs *all, u32 prefix, u32 length,
					  bool with_hosts)
{
	for (; all; all = all->ifa_next) {
		const struct sockaddr_in *own = (const struct sockaddr_in *)all->ifa_addr;
		u32 mask;

		if (!own || own->sin_family != AF_INET)
			continue;
		mask = ntohl(((const struct sockaddr_in *)all->ifa_netmask)->sin_addr.s_addr);
		if (!with_hosts && mask == ~1U && g_str_has_prefix(all->ifa_name, "spx"))
			continue;
		if (!((ntohl(own->sin_addr.s_addr) ^ prefix) & mask & (~0ULL << (32 - length))))
			return all;
	}
	return NULL;
}

bool machine_check_address(u32 address, GError **error)
{
	const struct ifaddrs *taken;
	struct ifaddrs *all;
	bool ok;

	if (getifaddrs(&all))
		return fail_errno(error, "cannot read the machine's addresses");
	/* The gateway's address must be free too. */
	taken = find_overlap(all, address, 31, true);
	ok = !taken || fail_code(error, EADDRINUSE,
				 "the machine uses the subnet of %s on %s; give other 'addresses'",
				 unit_format(SPX_UNIT_ADDRESS, address).text, taken->ifa_name);
	freeifaddrs(all);
	return ok;
}

/* Not with libnl, which cannot say priority 0. A deletion takes the first rule that matches. */
static bool send_rule(struct netlink *nl, u16 type, const struct rule *rule, GError **error)
{
	struct nlmsghdr *request = netlink_request(nl, type, false);
	struct fib_rule_hdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	header->family = rule->family;
	header->action = FR_ACT_TO_TBL;
	mnl_attr_put_u32(request, FRA_PRIORITY, 0);
	mnl_attr_put_u32(request, FRA_TABLE, rule->table);
	mnl_attr_put_u8(request, FRA_PROTOCOL, rule->protocol);
	if (rule->selector) {
		struct nl_addr *address = stack_address(rule->family, rule->address, 32);

		if (rule->selector == FRA_SRC)
			header->src_len = nl_addr_get_prefixlen(address);
		else
			header->dst_len = nl_addr_get_prefixlen(address);
		mnl_attr_put(request, rule->selector, nl_addr_get_len(address),
			     nl_addr_get_binary_addr(address));
		mnl_attr_put_strz(request, FRA_IIFNAME, "lo");
		nl_addr_put(address);
	}
	return netlink_talk(nl, NULL, NULL, error) || fail_in(error, "cannot change `ip rule`: ");
}

static void read_rule(const struct nlmsghdr *reply, void *rules)
{
	const struct fib_rule_hdr *header = mnl_nlmsg_get_payload(reply);
	const struct nlattr *protocol = netlink_find(reply, sizeof(*header), FRA_PROTOCOL);
	const struct nlattr *table = netlink_find(reply, sizeof(*header), FRA_TABLE);
	struct rule rule = { .family = header->family, .protocol = ROUTE_PROTOCOL };

	if (!protocol || !table || mnl_attr_get_u8(protocol) != ROUTE_PROTOCOL)
		return;
	rule.table = mnl_attr_get_u32(table);
	g_array_append_val(rules, rule);
}

/* Those of hosts that are gone, and of the @count @hosts. */
static void delete_rules(struct netlink *nl, const struct host *hosts, u32 count)
{
	g_autoptr(GArray) rules = g_array_new(false, false, sizeof(struct rule));

	mnl_nlmsg_put_extra_header(netlink_request(nl, RTM_GETRULE, true),
				   sizeof(struct fib_rule_hdr));
	netlink_talk(nl, read_rule, rules, NULL);

	for (u32 i = 0; i < rules->len; i++) {
		const struct rule *rule = &g_array_index(rules, struct rule, i);
		char name[IF_NAMESIZE];
		bool stale = !if_indextoname(rule->table, name) && errno == ENXIO;

		for (u32 j = 0; j < count; j++)
			stale |= hosts[j].table == rule->table;
		if (stale)
			send_rule(nl, RTM_DELRULE, rule, NULL);
	}
}

static bool add_rules(struct netlink *nl, int family, const struct host *hosts, u32 count,
		      GError **error)
{
	const struct rule local = {
		.family = family, .table = RT_TABLE_LOCAL, .protocol = RTPROT_KERNEL
	};

	for (u32 i = 0; i < count; i++) {
		struct rule from = {
			family, hosts[i].table, ROUTE_PROTOCOL, FRA_SRC, hosts[i].address
		};

		if (!send_rule(nl, RTM_NEWRULE, &from, error))
			return false;
	}
	for (u32 i = 0; count > 1 && i < count; i++) {
		struct rule to = {
			family, hosts[!i].table, ROUTE_PROTOCOL, FRA_DST, hosts[i].address
		};

		if (!send_rule(nl, RTM_NEWRULE, &to, error))
			return false;
	}
	/* Linux's own rule moves behind these but keeps its priority, so needs no moving back. */
	return send_rule(nl, RTM_NEWRULE, &local, error) &&
	       send_rule(nl, RTM_DELRULE, &local, error);
}

bool machine_rules_set(const struct live_fabric *fabric, GError **error)
{
	g_autofree struct host *hosts = g_new(struct host, fabric->nodes->len);
	bool ipv6 = false, ok = true;
	struct netlink *nl;
	u32 count = 0;

	for (u32 i = 0; i < fabric->nodes->len; i++) {
		const struct live_node *node = fabric->nodes->pdata[i];
		struct interface interface = {};

		if (node->init_netns && !store_get_interface(fabric->name, i, 0, &interface, error))
			return false;
		if (interface.address)
			hosts[count++] = (struct host){ node->ifindexes[0], interface.address };
		ipv6 |= interface.ipv6;
	}

	nl = netlink_new(NETLINK_ROUTE);
	delete_rules(nl, hosts, count);
	for (int family = AF_INET; family; family = next_family(family, ipv6))
		ok = ok && add_rules(nl, family, hosts, count, error);
	netlink_free(nl);
	return ok;
}

void machine_rules_sweep(void)
{
	struct netlink *nl = netlink_new(NETLINK_ROUTE);

	delete_rules(nl, NULL, 0);
	netlink_free(nl);
}

bool machine_routes_set(struct nl_sock *sock, const struct live_node *host,
			const struct interface *interface, const struct route *routes, u32 count,
			GError **error)
{
	g_autofree struct route *shared = g_new(struct route, count);
	u32 ifindex = host->ifindexes[0], shared_count = 0, flags;
	struct ifaddrs *all;

	/* A netdev that the user has taken down can have no routes. */
	if (!stack_link_flags(sock, ifindex, &flags, error))
		return false;
	if (!(flags & IFF_UP) || !interface->address)
		return true;

	/* A route that would take the machine's own traffic is only for this host's address. */
	if (getifaddrs(&all))
		return fail_errno(error, "cannot read the machine's addresses");
	for (u32 i = 0; i < count; i++)
		if (routes[i].length &&
		    !find_overlap(all, routes[i].prefix, routes[i].length, false))
			shared[shared_count++] = routes[i];
	freeifaddrs(all);

	for (int family = AF_INET; family; family = next_family(family, interface->ipv6)) {
		/* A metric so high loses to the machine's own routes, and is this host's alone. */
		struct route_set own = { family, host->ifindexes, ifindex, ifindex,
					 interface->address, 0 };
		struct route_set common = own;

		common.table = RT_TABLE_MAIN;
		if (!stack_route_local(sock, &own, error) ||
		    !stack_routes_set(sock, &own, routes, count, error) ||
		    !stack_routes_set(sock, &common, shared, shared_count, error))
			return false;
	}
	return true;
}
