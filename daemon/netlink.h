/* SPDX-License-Identifier: GPL-2.0 */
/* Requests and their replies over libmnl, one at a time. */
#ifndef SPXD_NETLINK_H
#define SPXD_NETLINK_H

#include <libmnl/libmnl.h>

#include "daemon/util.h"

/* What a request may fill, headers included. */
#define NETLINK_REQUEST_SIZE	(128 * 1024)

struct netlink;

typedef void (*netlink_reader)(const struct nlmsghdr *reply, void *data);

struct netlink *netlink_new(int bus);
void netlink_free(struct netlink *nl);
/* Opens the socket in the thread's network namespace. Otherwise the first request does. */
bool netlink_connect(struct netlink *nl, GError **error);
int netlink_fd(const struct netlink *nl);

/* Starts a request, for the caller to append to. */
struct nlmsghdr *netlink_request(struct netlink *nl, u16 type, bool dump);
/*
 * Sends it, and gives each reply to @reader, if any. An error is the kernel's
 * own sentence where it has one. A dump that a change has torn gives EAGAIN.
 */
bool netlink_talk(struct netlink *nl, netlink_reader reader, void *data, GError **error);

/* The first attribute of @type after a family header of @offset bytes, or NULL. */
const struct nlattr *netlink_find(const struct nlmsghdr *message, size_t offset, u16 type);

#endif /* SPXD_NETLINK_H */
