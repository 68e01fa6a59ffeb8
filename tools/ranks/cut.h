/* SPDX-License-Identifier: GPL-2.0 */
/* Packets on the cables between two ranks. */
#ifndef SPX_RANKS_CUT_H
#define SPX_RANKS_CUT_H

#include "kernel/model/port.h"
#include "tools/ranks/message.h"

/* A job ends this long after its last flow, and all ranks must know by then. */
#define LONGEST_STEP	SPX_WINDOW

/* Both keep a tunnel with its inner packet. The second's is in no queue and has no port. */
void cut_put_packet(GString *message, const struct spx_packet *packet);
struct spx_packet *cut_take_packet(struct reader *reader, struct spx_fabric *model);

/* What a rank has sent since the last meeting. The packets stay in use until the next. */
struct cut;

struct cut *cut_new(void);
void cut_free(struct cut *cut);
/* Takes over the packet that @port has begun to send to @rank. */
void cut_send(struct cut *cut, u32 rank, struct spx_port *port, struct spx_packet *packet);
/* False if nothing has been sent. */
bool cut_first_arrival(const struct cut *cut, u64 *time);
/* Before and after a trade: writes each rank its packets, and puts theirs on the cables. */
void cut_put(struct cut *cut, struct spx_fabric *model);
void cut_take(struct cut *cut, struct spx_fabric *model);

#endif /* SPX_RANKS_CUT_H */
