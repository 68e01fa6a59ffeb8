/* SPDX-License-Identifier: GPL-2.0 */
/*
 * FRR in the switches of a live fabric with `routing bgp`. In any other fabric
 * these calls do nothing. Other sessions get turns while the first two wait.
 */
#ifndef SPX_LIB_BGP_H
#define SPX_LIB_BGP_H

#include "tools/lib/fabric/fabric.h"

/* One end of a link between switches */
struct bgp_session {
	struct place place;
	bool expected;		/* there is carrier, and both ends are set to talk */
	bool established;
	char state[16];		/* BGP's, or Shutdown, Unconfigured, or Stopped without FRR */
	char bfd[16];		/* BFD's, or "" */
	u32 drops;
};

/* Starts FRR in new switches, and tells the others what has changed. */
bool bgp_configure(struct fabric *fabric, GError **error);
/* Waits until the expected sessions are up and routes have stopped changing. Not under a hold. */
bool bgp_converge(struct fabric *fabric, GError **error);
/* Each struct bgp_session of a loaded fabric, in order, or NULL. */
GArray *bgp_sessions(struct fabric *fabric, GError **error);

#endif /* SPX_LIB_BGP_H */
