/* SPDX-License-Identifier: GPL-2.0 */
#ifndef SPXD_SOCKETS_H
#define SPXD_SOCKETS_H

/*
 * Aborts a deleted node's TCP connections over the fabric, as `ss --kill` does, if
 * the kernel can. A program that waits for its peer would otherwise wait for ever.
 */
void sockets_abort(const char *netns_path);

#endif /* SPXD_SOCKETS_H */
