/* SPDX-License-Identifier: GPL-2.0 */
/* `capture`: a port's frames, written to a pcap file that the client has opened. */
#ifndef SPX_LIB_CAPTURE_H
#define SPX_LIB_CAPTURE_H

#include "tools/lib/fabric/fabric.h"

/* Ends and reports the session's captures on @fabric. Other sessions get turns meanwhile. */
bool captures_end(struct fabric *fabric, GError **error);

#endif /* SPX_LIB_CAPTURE_H */
