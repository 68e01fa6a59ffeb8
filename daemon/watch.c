// SPDX-License-Identifier: GPL-2.0
/*
 * One socket hears all namespaces that have an id in its own. It has an empty
 * namespace to itself, so that the ids do not show up in `ip netns`.
 */
#include <glib-unix.h>
#include <linux/if.h>
#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>

#include "daemon/netlink.h"
#include "daemon/netns.h"
#include "daemon/repair.h"
#include "daemon/watch.h"

struct watched_node {
	int nsid;
	u32 ifindex;		/* its only netdev in a shared namespace, or 0 */
	bool changed;
};

/* Counted, because the main loop may be reading events when a session frees it. */
struct watch {
	char *fabric;
	struct netlink *requests;
	struct netlink *events;
	GSource *source;
	GMutex lock;		/* for reading events, and for what follows */
	GArray *nodes;		/* struct watched_node, by index */
	int last_nsid;
	int home_nsid;		/* 0 until it has one */
	bool muted;
};

/* Marks the node with @nsid, or all for NETNSA_NSID_NOT_ASSIGNED. */
static void note_change(struct watch *watch, int nsid, u32 ifindex)
{
	bool any = false;

	for (u32 i = 0; i < watch->nodes->len; i++) {
		struct watched_node *node = &g_array_index(watch->nodes, struct watched_node, i);

		if (nsid == NETNSA_NSID_NOT_ASSIGNED ||
		    (nsid == node->nsid && (!node->ifindex || node->ifindex == ifindex))) {
			node->changed = true;
			any = true;
		}
	}
	if (any && !watch->muted)
		repair_schedule(watch->fabric);
}

static void read_events(struct watch *watch)
{
	for (;;) {
		/* The attributes are cut off. */
		struct {
			struct nlmsghdr header;
			struct ifinfomsg link;
		} event;
		union {
			struct cmsghdr header;
			char space[CMSG_SPACE(sizeof(int))];
		} nsid;
		struct iovec buffer = { &event, sizeof(event) };
		struct msghdr message = {
			.msg_iov = &buffer,
			.msg_iovlen = 1,
			.msg_control = &nsid,
			.msg_controllen = sizeof(nsid),
		};
		ssize_t length = recvmsg(netlink_fd(watch->events), &message, MSG_DONTWAIT);

		if (length < 0 && errno == ENOBUFS)
			note_change(watch, NETNSA_NSID_NOT_ASSIGNED, 0);
		else if (length < 0)
			return;
		else if (length == sizeof(event) && message.msg_controllen &&
			 event.header.nlmsg_type == RTM_NEWLINK &&
			 event.link.ifi_change != ~0U && (event.link.ifi_change & IFF_UP))
			note_change(watch, *(int *)CMSG_DATA(&nsid.header), event.link.ifi_index);
	}
}

static gboolean on_events(int fd, GIOCondition condition, void *data)
{
	struct watch *watch = data;

	g_mutex_lock(&watch->lock);
	read_events(watch);
	g_mutex_unlock(&watch->lock);
	return G_SOURCE_CONTINUE;
}

static void destroy(void *data)
{
	struct watch *watch = data;

	netlink_free(watch->requests);
	netlink_free(watch->events);
	g_array_unref(watch->nodes);
	g_mutex_clear(&watch->lock);
	g_free(watch->fabric);
}

static void release(void *watch)
{
	g_atomic_rc_box_release_full(watch, destroy);
}

static bool open_sockets(struct watch *watch, GError **error)
{
	int group = RTNLGRP_LINK, on = 1, fd;
	bool ok;

	if (!netns_enter_new(error))
		return false;
	ok = netlink_connect(watch->requests, error) && netlink_connect(watch->events, error);
	netns_leave();
	if (!ok)
		return false;

	fd = netlink_fd(watch->events);
	if (setsockopt(fd, SOL_NETLINK, NETLINK_LISTEN_ALL_NSID, &on, sizeof(on)) ||
	    setsockopt(fd, SOL_NETLINK, NETLINK_ADD_MEMBERSHIP, &group, sizeof(group)))
		return fail_errno(error, "cannot listen to link events");
	return true;
}

struct watch *watch_new(const char *fabric, GError **error)
{
	struct watch *watch = g_atomic_rc_box_new0(struct watch);

	watch->fabric = g_strdup(fabric);
	watch->requests = netlink_new(NETLINK_ROUTE);
	watch->events = netlink_new(NETLINK_ROUTE);
	watch->nodes = g_array_new(false, true, sizeof(struct watched_node));
	g_mutex_init(&watch->lock);
	if (!open_sockets(watch, error)) {
		release(watch);
		return NULL;
	}

	watch->source = g_unix_fd_source_new(netlink_fd(watch->events), G_IO_IN);
	g_source_set_callback(watch->source, G_SOURCE_FUNC(on_events),
			      g_atomic_rc_box_acquire(watch), release);
	g_source_attach(watch->source, NULL);
	return watch;
}

void watch_free(struct watch *watch)
{
	g_source_destroy(watch->source);
	g_source_unref(watch->source);
	release(watch);
}

static bool assign_nsid(struct watch *watch, const char *netns_path, int nsid, GError **error)
{
	auto_close int fd = open(netns_path, O_RDONLY | O_CLOEXEC);
	struct nlmsghdr *request;

	if (fd < 0)
		return fail_errno(error, "cannot open %s", netns_path);

	request = netlink_request(watch->requests, RTM_NEWNSID, false);
	mnl_nlmsg_put_extra_header(request, sizeof(struct rtgenmsg));
	mnl_attr_put_u32(request, NETNSA_FD, fd);
	mnl_attr_put_u32(request, NETNSA_NSID, nsid);
	if (!netlink_talk(watch->requests, NULL, NULL, error))
		return fail_in(error, "cannot watch %s: ", netns_path);
	return true;
}

bool watch_add_node(struct watch *watch, u32 node, const char *netns_path, u32 home_ifindex,
		    GError **error)
{
	/* Not the index: a node that was rolled back may have kept its id so far. */
	struct watched_node watched = { .nsid = ++watch->last_nsid, .ifindex = home_ifindex };

	if (home_ifindex && watch->home_nsid)
		watched.nsid = watch->home_nsid;
	else if (!assign_nsid(watch, netns_path, watched.nsid, error))
		return false;
	if (home_ifindex)
		watch->home_nsid = watched.nsid;

	g_mutex_lock(&watch->lock);
	g_array_set_size(watch->nodes, MAX(watch->nodes->len, node + 1));
	g_array_index(watch->nodes, struct watched_node, node) = watched;
	g_mutex_unlock(&watch->lock);
	return true;
}

bool watch_take_change(struct watch *watch, u32 node)
{
	struct watched_node *watched;
	bool changed;

	g_mutex_lock(&watch->lock);
	watched = &g_array_index(watch->nodes, struct watched_node, node);
	changed = watched->changed;
	watched->changed = false;
	g_mutex_unlock(&watch->lock);
	return changed;
}

void watch_mute(struct watch *watch, bool muted)
{
	g_mutex_lock(&watch->lock);
	read_events(watch);
	watch->muted = muted;
	g_mutex_unlock(&watch->lock);
}
