// SPDX-License-Identifier: GPL-2.0
#include <linux/inet_diag.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include "daemon/netlink.h"
#include "daemon/netns.h"
#include "daemon/sockets.h"

static void put_request(struct netlink *nl, u16 type, u8 family, const struct inet_diag_sockid *id)
{
	struct inet_diag_req_v2 *request;

	request = mnl_nlmsg_put_extra_header(netlink_request(nl, type, !id), sizeof(*request));
	request->sdiag_family = family;
	request->sdiag_protocol = IPPROTO_TCP;
	request->idiag_states = ~(BIT(TCP_TIME_WAIT) | BIT(TCP_LISTEN) | BIT(TCP_CLOSE)) & U32_MAX;
	if (id)
		request->id = *id;
}

static bool is_loopback(const struct inet_diag_msg *socket)
{
	const u32 *address = socket->id.idiag_dst;

	if (socket->idiag_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(address))
		return IN6_IS_ADDR_LOOPBACK(address);
	return ntohl(address[socket->idiag_family == AF_INET6 ? 3 : 0]) >> IN_CLASSA_NSHIFT ==
	       IN_LOOPBACKNET;
}

static void read_socket(const struct nlmsghdr *reply, void *ids)
{
	const struct inet_diag_msg *socket = mnl_nlmsg_get_payload(reply);

	if (!is_loopback(socket))
		g_array_append_val(ids, socket->id);
}

static void abort_family(struct netlink *nl, u8 family)
{
	g_autoptr(GArray) ids = g_array_new(false, false, sizeof(struct inet_diag_sockid));

	put_request(nl, SOCK_DIAG_BY_FAMILY, family, NULL);
	netlink_talk(nl, read_socket, ids, NULL);

	for (u32 i = 0; i < ids->len; i++) {
		put_request(nl, SOCK_DESTROY, family,
			    &g_array_index(ids, struct inet_diag_sockid, i));
		netlink_talk(nl, NULL, NULL, NULL);
	}
}

/* A dump walks the whole machine's table, but these counts are the thread's namespace's. */
static bool may_have_sockets(const char *path, const char *none)
{
	g_autofree char *counts = NULL;

	return !g_file_get_contents(path, &counts, NULL, NULL) || !strstr(counts, none);
}

void sockets_abort(const char *netns_path)
{
	struct netlink *nl;
	bool connected, ipv4, ipv6;

	if (!netns_enter(netns_path, NULL))
		return;
	nl = netlink_new(NETLINK_SOCK_DIAG);
	ipv4 = may_have_sockets("/proc/thread-self/net/sockstat", "TCP: inuse 0 ");
	ipv6 = may_have_sockets("/proc/thread-self/net/sockstat6", "TCP6: inuse 0\n");
	connected = (ipv4 || ipv6) && netlink_connect(nl, NULL);
	netns_leave();

	if (connected && ipv4)
		abort_family(nl, AF_INET);
	if (connected && ipv6)
		abort_family(nl, AF_INET6);
	netlink_free(nl);
}
