/* SPDX-License-Identifier: GPL-2.0 */
/* Accepts clients on the main loop, and gives each a thread and a session. */
#ifndef SPXD_SERVER_H
#define SPXD_SERVER_H

#include "daemon/util.h"

struct server;

struct server *server_start(GError **error);
/* Interrupts the clients' commands, and waits until they have cleaned up. */
void server_stop(struct server *server);

#endif /* SPXD_SERVER_H */
