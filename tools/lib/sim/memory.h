/* SPDX-License-Identifier: GPL-2.0 */
/* The simulated model's memory: see struct spx_fabric_ops. */
#ifndef SPX_SIM_MEMORY_H
#define SPX_SIM_MEMORY_H

#include <stddef.h>

void *model_alloc(size_t size);
/* Ends the program if there is no memory. */
void *model_alloc_late(size_t size);
void *model_alloc_sparse(size_t size);
void model_free(void *memory);

#endif /* SPX_SIM_MEMORY_H */
