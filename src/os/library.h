/* Loading shared libraries, which then stay loaded. Windows has no use for it, and lacks it. */
#pragma once

/* Returns the address of a library's symbol. The library is the one that the environment variable
 * names. Without that it is `file`, in the folder of the library or extension that holds this code,
 * or else, as for a static program, where the system looks. Null on failure, with the cause in
 * ctck_error_message. */
const void *ctck_load_symbol(const char *variable, const char *file, const char *symbol);
