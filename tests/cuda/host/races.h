/* What the fibres and the search for races tell each other. */
#pragma once

/* Between these two, every access of the kernel is checked. */
void begin_launch();
void end_launch();

void begin_block();
void pass_block_barrier();
void pass_warp_barrier(int warp);

enum Space { PRIVATE_SPACE, SHARED_SPACE, GLOBAL_SPACE };

Space space_of(const void *address);
[[noreturn]] void fail(const char *what);
