// SPDX-License-Identifier: GPL-2.0
#include <rdma/rdma_netlink.h>

#include "daemon/netlink.h"
#include "daemon/rdma.h"

static struct nlmsghdr *nldev_request(struct netlink *nl, enum rdma_nldev_command cmd)
{
	return netlink_request(nl, RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, cmd), false);
}

static void read_mode(const struct nlmsghdr *reply, void *data)
{
	const struct nlattr *mode = netlink_find(reply, 0, RDMA_NLDEV_SYS_ATTR_NETNS_MODE);
	bool *shared = data;

	*shared = mode && mnl_attr_get_u8(mode);
}

static bool require_exclusive(struct netlink *nl, GError **error)
{
	bool shared = false;

	nldev_request(nl, RDMA_NLDEV_CMD_SYS_GET);
	if (!netlink_talk(nl, read_mode, &shared, error))
		return fail_in(error, "no RDMA core (try `modprobe ib_core`): ");
	if (!shared)
		return true;

	mnl_attr_put_u8(nldev_request(nl, RDMA_NLDEV_CMD_SYS_SET),
			RDMA_NLDEV_SYS_ATTR_NETNS_MODE, 0);
	if (!netlink_talk(nl, NULL, NULL, NULL))
		return fail_code(error, EBUSY, "%s: %s",
				 "RDMA devices are shared while other network namespaces exist",
				 "remove those (`lsns -t net`), or boot with ib_core.netns_mode=0");

	say("made RDMA namespaces exclusive; `rdma system set netns shared` undoes that");
	return true;
}

bool rdma_require_exclusive(GError **error)
{
	struct netlink *nl = netlink_new(NETLINK_RDMA);
	bool ok = require_exclusive(nl, error);

	netlink_free(nl);
	return ok;
}
