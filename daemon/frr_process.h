/* SPDX-License-Identifier: GPL-2.0 */
/*
 * FRR's daemons, which outlive spxd. Each holds a lock on a file of its own in
 * the switch's FRR_FOLDER, so Linux can always say which process it is, if any.
 */
#ifndef SPXD_FRR_PROCESS_H
#define SPXD_FRR_PROCESS_H

#include "daemon/inventory.h"

#define FRR_PROGRAMS	"/usr/lib/frr"

enum frr_daemon {
	FRR_ZEBRA,
	FRR_BFDD,
	FRR_BGPD,
	FRR_DAEMON_COUNT
};

extern const char * const frr_daemon_names[FRR_DAEMON_COUNT];

/* Starts @daemon unless that was done before. It is an error if it has ended since. */
bool frr_launch(const char *folder, const struct live_node *node, enum frr_daemon daemon,
		GError **error);
bool frr_is_alive(const char *folder, enum frr_daemon daemon);
/* Both return when the daemons have ended. They can then be launched again. */
void frr_kill(const char *folder);
void frr_kill_fabric(const char *fabric);

#endif /* SPXD_FRR_PROCESS_H */
