/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The release that spx, spxd and the modules belong to. The Makefile reads it too. */
#ifndef _UAPI_SPX_VERSION_H
#define _UAPI_SPX_VERSION_H

#define SPX_VERSION	"0.1.0"

#endif /* _UAPI_SPX_VERSION_H */
