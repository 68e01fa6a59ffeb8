/* SPDX-License-Identifier: GPL-2.0 */
/* For tests that speak the generic netlink family directly. They define FABRIC first. */
#ifndef SPX_SELFTESTS_FAMILY_RIG_H
#define SPX_SELFTESTS_FAMILY_RIG_H

#include <errno.h>
#include <fcntl.h>
#include <libmnl/libmnl.h>
#include <linux/genetlink.h>
#include <net/if.h>
#include <sched.h>
#include <stddef.h>

#include "selftests/guest/harness.h"
#include "uapi/spx.h"

#define UNFINISHED	(-1)

/* A socket, the request being built, and what the last one gave. */
struct client {
	struct mnl_socket *socket;
	const char *fabric;			/* if not FABRIC */
	unsigned int patience;			/* in datagrams; then a dump is UNFINISHED */
	uint16_t family;
	uint32_t group;
	struct nlmsghdr *request;
	char buffer[SPX_MAX_REPLY];

	char message[256];
	unsigned int replies;
	unsigned int parts;			/* datagrams */
	unsigned int seen[__SPX_A_COUNT];
	uint64_t last[__SPX_A_COUNT];		/* of the integers */
	uint64_t sum[__SPX_A_COUNT];
	uint64_t params[__SPX_PARAM_COUNT];
	uint64_t flow_sizes;
	uint64_t frame_time;			/* of the last */
	uint64_t frame_bytes;
	char uplink_name[IF_NAMESIZE];
};

static inline uint64_t integer(const struct nlattr *attr)
{
	switch (mnl_attr_get_payload_len(attr)) {
	case sizeof(uint16_t):
		return mnl_attr_get_u16(attr);
	case sizeof(uint32_t):
		return mnl_attr_get_u32(attr);
	case sizeof(uint64_t):
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

static inline int take_nested(const struct nlattr *attr, void *values)
{
	((uint64_t *)values)[mnl_attr_get_type(attr)] = integer(attr);
	return MNL_CB_OK;
}

static inline int take_frame(const struct nlattr *attr, void *data)
{
	struct client *client = data;

	if (mnl_attr_get_type(attr) == SPX_FRAME_TIME)
		client->frame_time = integer(attr);
	if (mnl_attr_get_type(attr) == SPX_FRAME_BYTES)
		client->frame_bytes += mnl_attr_get_payload_len(attr);
	return MNL_CB_OK;
}

static inline int take_group(const struct nlattr *attr, void *data)
{
	struct client *client = data;

	if (mnl_attr_get_type(attr) == CTRL_ATTR_MCAST_GRP_ID)
		client->group = integer(attr);
	return MNL_CB_OK;
}

static inline int take_attr(const struct nlattr *attr, void *data)
{
	unsigned int type = mnl_attr_get_type(attr);
	uint64_t flow[__SPX_FLOW_FIELD_COUNT] = {};
	struct client *client = data;

	client->seen[type]++;
	client->last[type] = integer(attr);
	client->sum[type] += integer(attr);
	if (client->family == GENL_ID_CTRL && type == CTRL_ATTR_MCAST_GROUPS)
		mnl_attr_parse_nested(mnl_attr_get_payload(attr), take_group, client);
	if (type == SPX_A_PARAMS)
		mnl_attr_parse_nested(attr, take_nested, client->params);
	if (type == SPX_A_FLOW)
		mnl_attr_parse_nested(attr, take_nested, flow);
	if (type == SPX_A_FRAME)
		mnl_attr_parse_nested(attr, take_frame, client);
	if (type == SPX_A_UPLINK_NAME)
		snprintf(client->uplink_name, IF_NAMESIZE, "%s", mnl_attr_get_str(attr));
	client->flow_sizes += flow[SPX_FLOW_SIZE];
	return MNL_CB_OK;
}

static inline int take_extack(const struct nlattr *attr, void *data)
{
	struct client *client = data;

	if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
		snprintf(client->message, sizeof(client->message), "%s", mnl_attr_get_str(attr));
	return MNL_CB_OK;
}

/* The kernel does its work in this call. */
static inline int submit(struct client *client)
{
	size_t results = offsetof(struct client, message);

	memset((char *)client + results, 0, sizeof(*client) - results);
	if (mnl_socket_sendto(client->socket, client->request, client->request->nlmsg_len) < 0)
		return errno;
	return 0;
}

static inline int collect(struct client *client)
{
	while (!client->patience || client->parts < client->patience) {
		int left = mnl_socket_recvfrom(client->socket, client->buffer,
					       sizeof(client->buffer));
		const struct nlmsghdr *reply = (void *)client->buffer;

		if (left < 0)
			return errno;

		client->parts++;
		for (; mnl_nlmsg_ok(reply, left); reply = mnl_nlmsg_next(reply, &left)) {
			bool done = reply->nlmsg_type == NLMSG_DONE;

			if (done || reply->nlmsg_type == NLMSG_ERROR) {
				mnl_attr_parse(reply, done ? sizeof(int) : sizeof(struct nlmsgerr),
					       take_extack, client);
				return -*(int *)mnl_nlmsg_get_payload(reply);
			}
			client->replies++;
			mnl_attr_parse(reply, GENL_HDRLEN, take_attr, client);
		}
	}
	return UNFINISHED;
}

/* Sends the request, and returns its errno. */
static inline int call(struct client *client)
{
	return submit(client) ?: collect(client);
}

static inline struct nlmsghdr *begin_bare(struct client *client, uint8_t cmd)
{
	struct genlmsghdr *header;

	memset(client->buffer, 0, sizeof(client->buffer));
	client->request = mnl_nlmsg_put_header(client->buffer);
	client->request->nlmsg_type = client->family;
	client->request->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;
	header = mnl_nlmsg_put_extra_header(client->request, sizeof(*header));
	header->cmd = cmd;
	header->version = SPX_GENL_VERSION;
	return client->request;
}

static inline struct nlmsghdr *begin(struct client *client, uint8_t cmd)
{
	mnl_attr_put_strz(begin_bare(client, cmd), SPX_A_FABRIC, client->fabric ?: FABRIC);
	return client->request;
}

static inline int simple(struct client *client, uint8_t cmd)
{
	begin(client, cmd);
	return call(client);
}

static inline int with_u32(struct client *client, uint8_t cmd, uint16_t type, uint32_t value)
{
	mnl_attr_put_u32(begin(client, cmd), type, value);
	return call(client);
}

static inline int dump(struct client *client)
{
	client->request->nlmsg_flags = NLM_F_REQUEST | NLM_F_DUMP;
	return call(client);
}

static inline bool connect_client(struct client *client)
{
	int on = 1;

	client->socket = mnl_socket_open(NETLINK_GENERIC);
	if (!client->socket ||
	    mnl_socket_setsockopt(client->socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(client->socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		return false;

	client->family = GENL_ID_CTRL;
	mnl_attr_put_strz(begin_bare(client, CTRL_CMD_GETFAMILY), CTRL_ATTR_FAMILY_NAME,
			  SPX_GENL_NAME);
	if (call(client))
		return false;
	client->family = client->last[CTRL_ATTR_FAMILY_ID];
	return true;
}

static inline int open_netns(void)
{
	return open("/proc/self/ns/net", O_RDONLY);
}

static inline int new_netns(void)
{
	int home = open_netns();
	int fd = unshare(CLONE_NEWNET) ? -1 : open_netns();

	if (setns(home, CLONE_NEWNET))
		fd = -1;
	close(home);
	return fd;
}

static inline void begin_node(struct client *client, const char *name, uint32_t kind,
			      uint32_t ports, int netns)
{
	struct nlmsghdr *request = begin(client, SPX_CMD_NODE_NEW);

	mnl_attr_put_strz(request, SPX_A_NAME, name);
	mnl_attr_put_u32(request, SPX_A_KIND, kind);
	mnl_attr_put_u32(request, SPX_A_PORT_COUNT, ports);
	mnl_attr_put_u32(request, SPX_A_NETNS_FD, netns);
}

static inline int add_node_in(struct client *client, const char *name, uint32_t kind,
			      uint32_t ports, int netns)
{
	begin_node(client, name, kind, ports, netns);
	return call(client);
}

static inline int add_node(struct client *client, const char *name, uint32_t kind, uint32_t ports)
{
	int netns = new_netns();
	int err = add_node_in(client, name, kind, ports, netns);

	close(netns);
	return err;
}

static inline struct nlmsghdr *begin_port(struct client *client, uint8_t cmd, uint32_t node,
					  uint32_t port)
{
	mnl_attr_put_u32(begin(client, cmd), SPX_A_NODE, node);
	mnl_attr_put_u32(client->request, SPX_A_PORT, port);
	return client->request;
}

static inline void begin_link(struct client *client, uint32_t node, uint32_t port, uint32_t peer,
			      uint32_t peer_port)
{
	mnl_attr_put_u32(begin_port(client, SPX_CMD_LINK_NEW, node, port), SPX_A_PEER_NODE, peer);
	mnl_attr_put_u32(client->request, SPX_A_PEER_PORT, peer_port);
}

#endif /* SPX_SELFTESTS_FAMILY_RIG_H */
