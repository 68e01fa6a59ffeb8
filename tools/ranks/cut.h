/* SPDX-License-Identifier: GPL-2.0 */
/* Packets on the cables between two ranks. */
#ifndef SPX_RANKS_CUT_H
#define SPX_RANKS_CUT_H

#include "kernel/model/port.h"
#include "tools/ranks/message.h"

/* A job ends this long after its last flow, and all ranks must know by then. */
#define LONGEST_STEP	SPX_WINDOW

/* No packet that @port sends has its next event sooner. */
static inline u64 cut_delay(const struct spx_port *port)
{
	return port->delay + port->pipeline;
}

/* Both keep a tunnel with its inner packet. The second's is in no queue and has no port. */
void cut_put_packet(GString *message, const struct spx_packet *packet);
struct spx_packet *cut_take_packet(struct reader *reader, struct spx_fabric *model);

/* Moves the packet that @port has begun to send into @message, and returns when it arrives. */
u64 cut_send(GString *message, struct spx_port *port, struct spx_packet *packet);
/* Follows the last of them. */
void cut_end(GString *message);
/* Puts them all on their cables. */
void cut_receive(struct reader *reader, struct spx_fabric *model);

#endif /* SPX_RANKS_CUT_H */
