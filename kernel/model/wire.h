/* SPDX-License-Identifier: GPL-2.0 */
/* Packets as bytes: frames from and to Linux, captures, and uplinks. */
#ifndef SPX_MODEL_WIRE_H
#define SPX_MODEL_WIRE_H

#include "kernel/model/port.h"

/* Where the fields are */
#define ETH_SRC			6
#define ETH_TYPE		12
#define ETH_TYPE_IPV4		0x0800
#define ETH_TYPE_ARP		0x0806
#define ETH_TYPE_IPV6		0x86dd
#define ETH_TYPE_CONTROL	0x8808

#define PFC_MAC			0x0180c2000001ULL
#define PFC_OPCODE		0x0101
#define PFC_CLASSES		2
#define PFC_TIMES		4

#define IP4_HEADER		20
#define IP4_PLAIN		0x45	/* version 4, no options */
#define IP4_TOS			1
#define IP4_LENGTH		2
#define IP4_FRAGMENT		6
#define IP4_DONT_FRAGMENT	0x4000
#define IP4_FRAGMENT_MASK	0x3fff
#define IP4_TTL			8
#define IP4_PROTOCOL		9
#define IP4_CHECKSUM		10
#define IP4_SRC			12
#define IP4_DST			16

#define IP6_HEADER		40
#define IP6_FLOW_LABEL		0xfffff	/* of the first word, below the traffic class */
#define IP6_TOS_SHIFT		20
#define IP6_LENGTH		4
#define IP6_NEXT_HEADER		6
#define IP6_HOP_LIMIT		7
#define IP6_SRC			8
#define IP6_DST			24

u16 spx_ip4_checksum(const u8 *ip);
/* Writes a frame's bytes as they are now to the fabric's @wire, and returns how many. */
unsigned int spx_frame_read(struct spx_fabric *fabric, const struct spx_packet *packet,
			    const struct spx_port *from);
/* Hands a frame to the driver of the port that it came in on. */
void spx_frame_deliver(struct spx_port *port, struct spx_packet *packet);

/*
 * Writes any packet to the fabric's @wire, as it is between two ports, of which
 * one is NULL on an uplink. False if zeros stand in for a payload that is gone.
 */
bool spx_wire_encode(struct spx_fabric *fabric, const struct spx_packet *packet,
		     const struct spx_port *from, const struct spx_port *to, unsigned int *length);
/* Turns a frame of RoCEv2 into the packet that it is. -EBADMSG for a bad ICRC. */
int spx_wire_decode(struct spx_fabric *fabric, struct spx_packet *packet);

#endif /* SPX_MODEL_WIRE_H */
