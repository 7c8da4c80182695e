/* Work that the first thread to arrive does, while the others wait. */
#pragma once

#include <pthread.h>

#define RUN_ONCE(function)                                                                         \
    do {                                                                                           \
        static pthread_once_t once_ = PTHREAD_ONCE_INIT;                                           \
        pthread_once(&once_, function);                                                            \
    } while (0)
