// SPDX-License-Identifier: GPL-2.0
#include "daemon/netlink.h"
#include "uapi/spx.h"

#define TORN_DUMP	"the kernel's list changed while it was read; try again"

struct netlink {
	int bus;
	struct mnl_socket *socket;
	u32 sequence;
	char request[NETLINK_REQUEST_SIZE];
	char reply[SPX_MAX_REPLY];	/* nor is one read of any dump longer */
};

struct netlink *netlink_new(int bus)
{
	struct netlink *nl = g_new(struct netlink, 1);

	nl->bus = bus;
	nl->socket = NULL;
	nl->sequence = 0;
	return nl;
}

void netlink_free(struct netlink *nl)
{
	g_clear_pointer(&nl->socket, mnl_socket_close);
	g_free(nl);
}

bool netlink_connect(struct netlink *nl, GError **error)
{
	int on = 1;

	nl->socket = mnl_socket_open2(nl->bus, SOCK_CLOEXEC);
	if (!nl->socket || mnl_socket_bind(nl->socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(nl->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(nl->socket, NETLINK_CAP_ACK, &on, sizeof(on))) {
		fail_errno(error, "cannot open a netlink socket");
		g_clear_pointer(&nl->socket, mnl_socket_close);
		return false;
	}
	return true;
}

int netlink_fd(const struct netlink *nl)
{
	return mnl_socket_get_fd(nl->socket);
}

struct nlmsghdr *netlink_request(struct netlink *nl, u16 type, bool dump)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(nl->request);

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | (dump ? NLM_F_DUMP : NLM_F_ACK);
	request->nlmsg_seq = ++nl->sequence;
	return request;
}

const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t offset, u16 type)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, offset) {
		if (mnl_attr_get_type(attr) == type)
			return attr;
	}
	return NULL;
}

/* An acknowledgment and the end of a dump both start with a negative errno. */
static bool read_verdict(const struct nlmsghdr *message, GError **error)
{
	size_t size = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const struct nlattr *why = NULL;
	const int *result;

	result = mnl_nlmsg_get_payload(message);
	if (mnl_nlmsg_get_payload_len(message) < size || *result >= 0)
		return true;

	if (message->nlmsg_flags & NLM_F_ACK_TLVS)
		why = netlink_find(message, size, NLMSGERR_ATTR_MSG);
	if (why && *result == -ENOMEM && !strstr(mnl_attr_get_str(why), "memory"))
		return fail_code(error, ENOMEM, "out of memory: %s", mnl_attr_get_str(why));
	return fail_code(error, -*result, "%s", why ? mnl_attr_get_str(why) : g_strerror(-*result));
}

/*
 * A dump that Linux had no memory to go on with stays open, and bars the next. Reading
 * any message makes it go on, so this asks for one.
 */
static void drain(struct netlink *nl)
{
	const struct nlmsghdr *noop = netlink_request(nl, NLMSG_NOOP, false);

	mnl_socket_sendto(nl->socket, noop, noop->nlmsg_len);
	while (recv(netlink_fd(nl), nl->reply, sizeof(nl->reply), MSG_DONTWAIT) > 0)
		;
}

bool netlink_talk(struct netlink *nl, netlink_reader reader, void *data, GError **error)
{
	const struct nlmsghdr *message = (struct nlmsghdr *)nl->request;
	bool torn = false;

	if (!nl->socket && !netlink_connect(nl, error))
		return false;
	if (mnl_socket_sendto(nl->socket, message, message->nlmsg_len) < 0)
		return fail_errno(error, "cannot send to the kernel");

	for (;;) {
		int left = mnl_socket_recvfrom(nl->socket, nl->reply, sizeof(nl->reply));

		if (left < 0 && errno != EINTR) {
			fail_errno(error, "cannot read the kernel's reply");
			drain(nl);
			return false;
		}

		for (message = (struct nlmsghdr *)nl->reply; mnl_nlmsg_ok(message, left);
		     message = mnl_nlmsg_next(message, &left)) {
			if (message->nlmsg_seq != nl->sequence)
				continue;
			torn |= message->nlmsg_flags & NLM_F_DUMP_INTR;
			if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
				return read_verdict(message, error) &&
				       (!torn || fail_code(error, EAGAIN, TORN_DUMP));
			if (reader)
				reader(message, data);
		}
	}
}
