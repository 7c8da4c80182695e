/* Loading shared libraries, which then stay loaded. */
#pragma once

/* Null on failure, as are the next two. */
void *ctck_open_library(const char *path);

/* Looks in the folder of the library or extension that holds this code. If the file is not there,
 * as for a static program, it takes the system's search path. */
void *ctck_open_library_beside_us(const char *file);

const void *ctck_library_symbol(void *library, const char *name);

/* The cause of this thread's latest failure above. Ask once. */
const char *ctck_library_error(void);
