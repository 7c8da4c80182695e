/* Tokens whose characters stand for bytes, so that any bytes can be printed. */
#pragma once

#include <stdint.h>

/* The byte that a character stands for in a ctck_byte_level's table, or -1. */
int ctck_byte_for(int64_t table, uint32_t code);
